// What the DWARF of a firmware says, through libdw.
#pragma once

#include <deque>

#include "inspect/firmware/elf_file.hpp"
#include "inspect/firmware/type.hpp"

struct Dwarf;

namespace pbufkit::app::inspect {

struct Variable {
    std::string name;
    Address address = 0;
    std::uint32_t size = 0;
    const Type* type = nullptr;  ///< Null if only the symbol table has it.
    std::string file{};          ///< Without its folder.
};

struct SourceLine {
    std::string file;  ///< Without its folder.
    int line = 0;
};

class DebugInfo {
public:
    /// Throws a `Failure` if the file has none.
    explicit DebugInfo(const ElfFile& file);

    [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
    /// The structures with this tag. Two source files may each have their own.
    [[nodiscard]] std::vector<const Type*> records(std::string_view tag) const;
    [[nodiscard]] std::optional<SourceLine> line_at(Address address) const;
    /// The macros of the source file that sees most of lwIP's options: each name, and its definition as
    /// "NAME(x) body". Empty unless it was compiled with -g3.
    [[nodiscard]] std::map<std::string, std::string, std::less<>> macros() const;

private:
    friend class DwarfReader;

    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
    std::deque<Type> types_;
    std::multimap<std::string, const Type*, std::less<>> records_;
    std::vector<Variable> variables_;
};

}  // namespace pbufkit::app::inspect
