// A light reading of C source, for what the preprocessor does not tell: which names a definition hangs on.
#pragma once

#include <map>
#include <set>
#include <string>

namespace pbufkit::app::lwip {

using Names = std::set<std::string, std::less<>>;

inline constexpr std::string_view any_include = "#include";

/// The identifiers in an expression. Numbers with their suffixes, and `defined`, are none.
Names names_in(std::string_view text);

/// For each macro that `source` defines or undefines, in any branch, adds the names that the conditions
/// around it test. An include guard is no condition. Those around an #include of the project's own headers go
/// under `any_include`.
void add_conditions(std::string_view source, std::map<std::string, Names, std::less<>>& conditions);

/// The names that the conditions of `source` use like a function.
Names called_in_conditions(std::string_view source);

/// Whether it has a line that defines or includes something.
bool has_directives(std::string_view source);

}  // namespace pbufkit::app::lwip
