// A C type's layout, with typedefs and qualifiers taken away.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pbufkit::app::inspect {

struct Type;

struct Member {
    std::string name;
    std::uint32_t offset = 0;
    const Type* type = nullptr;
};

struct Type {
    enum class Kind : std::uint8_t { other, number, pointer, array, record };

    Kind kind = Kind::other;
    std::uint32_t size = 0;
    std::string tag{};                  ///< Of a structure, or of the one that a pointer points to.
    std::vector<Member> members{};      ///< Of a structure or union.
    const Type* element = nullptr;      ///< Of an array.
    bool points_to_plain_data = false;  ///< To what is neither constant, nor volatile, nor a function.

    [[nodiscard]] bool is_record(std::string_view name) const { return kind == Kind::record && tag == name; }
    [[nodiscard]] bool points_to(std::string_view name) const { return kind == Kind::pointer && tag == name; }
    /// Looks in nested structures and unions too, as their names change from one release of lwIP to the next.
    [[nodiscard]] std::optional<Member> find(std::string_view member) const;
};

/// Names the word at `offset`, as in "[2].buffer". Nothing if no pointer can be kept there: padding and small
/// numbers keep bits of what the memory held before. An array of bytes may hold anything.
std::optional<std::string> path_to_pointer(const Type& type, std::uint32_t offset);

/// The type of the word at `offset`, if it can be nothing but a pointer. In a union it can be something else.
const Type* pointer_at(const Type& type, std::uint32_t offset);

}  // namespace pbufkit::app::inspect
