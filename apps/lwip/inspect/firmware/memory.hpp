// The parts of a 32-bit little-endian address space whose bytes are known.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inspect/inspection.hpp"

namespace pbufkit::app::inspect {

inline constexpr std::uint32_t word_size = 4;
inline constexpr std::uint64_t address_space = std::uint64_t{1} << 32U;
inline constexpr std::size_t max_image_size = std::size_t{1} << 30U;

struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    bool operator==(const Range&) const = default;
    [[nodiscard]] bool contains(std::uint64_t address) const { return address >= begin && address < end; }
    [[nodiscard]] bool is_empty() const { return begin >= end; }
};

/// In order, with those joined that are at most `gap` apart.
std::vector<Range> merged(std::vector<Range> ranges, std::uint64_t gap = 0);

/// The last entry of a map that starts at or below `address`, or null.
template <class Map>
auto* at_or_below(Map& map, typename Map::key_type address) {
    const auto next = map.upper_bound(address);
    return next == map.begin() ? nullptr : &std::prev(next)->second;
}

class Memory {
public:
    /// Where it overlaps what is there, the new bytes win.
    void add(Address address, std::string bytes);

    /// Shorter than `size`, or empty, where the memory is not known.
    [[nodiscard]] std::string_view bytes(Address address, std::size_t size) const;
    [[nodiscard]] bool has(Address address, std::size_t size) const {
        return bytes(address, size).size() == size;
    }
    /// An unsigned number of up to 4 bytes.
    [[nodiscard]] std::optional<std::uint32_t> number(Address address, std::size_t size = word_size) const;
    /// The parts of `range` that are not known.
    [[nodiscard]] std::vector<Range> missing(Range range) const;

    /// By their first address. None touches another.
    [[nodiscard]] const std::map<Address, std::string>& regions() const { return regions_; }

    /// Calls `visit(address, value)` for each aligned word.
    template <class Visitor>
    void for_each_word(Visitor visit) const {
        for (const auto& [start, bytes] : regions_) {
            for (std::size_t at = -start % word_size; at + word_size <= bytes.size(); at += word_size) {
                visit(static_cast<Address>(start + at), little_endian({bytes.data() + at, word_size}));
            }
        }
    }

    static std::uint32_t little_endian(std::string_view bytes) {
        std::uint32_t value = 0;
        for (std::size_t at = bytes.size(); at-- > 0;)
            value = value << 8U | static_cast<unsigned char>(bytes[at]);
        return value;
    }

private:
    std::map<Address, std::string> regions_;
};

/// A halted target.
struct Image {
    Memory memory{};
    std::vector<std::uint32_t> registers{};  ///< The general ones, if they are known.
    std::optional<Address> stack_pointer{};
    std::optional<Address> program_counter{};
};

}  // namespace pbufkit::app::inspect
