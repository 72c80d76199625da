#pragma once

#include <cstdint>
#include <optional>

#include "options/directives.hpp"
#include "options/release.hpp"
#include "options/run_preprocessor.hpp"

namespace pbufkit::app::lwip {

struct OptionsFile {
    std::string path;
    std::vector<std::string> include_folders{};
    std::vector<std::string> definitions{};  ///< "NAME" or "NAME=VALUE".
    std::vector<std::string> undefined{};    ///< Names that the build is known not to define.
    bool knows_all_macros = false;           ///< The flags come from the build, so no other macro is defined.
    std::optional<std::string> text{};       ///< In place of the file's own.
};

struct Macro {
    enum class Source : std::uint8_t { file, command_line, lwip };

    Source source = Source::file;
    std::string origin;
    Names uses;
    bool precedes_missing_header = false;
};

/// What the preprocessor made of an options file followed by lwIP's defaults.
struct Preprocessed {
    std::map<std::string, Macro, std::less<>> macros;
    std::map<std::string, std::string, std::less<>> expansions;  ///< Of each option.
    std::map<std::string, std::int64_t, std::less<>>
        values;       ///< Of those that are a number from 0 to 2^32 - 1.
    Names malformed;  ///< Those that are no expression, as with a semicolon at the end.
    std::optional<Release> release;
    std::map<std::string, Names, std::less<>> conditions;
    std::vector<std::string> missing_headers;  ///< Leaves out the C library's, which set no options.
    std::vector<std::string> errors;
    Names called;                    ///< Those that a condition uses like a function.
    std::vector<std::string> files;  ///< All that were read.
};

Preprocessed preprocess(const OptionsFile& file);

}  // namespace pbufkit::app::lwip
