#include "options/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "options/defaults.hpp"
#include "options/sdkconfig.hpp"
#include "support/text.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t max_header_size = std::size_t{4} << 20U;

/// A name and everything that its definition uses or is conditional on, however indirectly.
Names closure_of(std::string_view name, const Preprocessed& file) {
    Names found;
    std::vector<std::string> open{std::string(name)};
    while (!open.empty()) {
        const std::string next = std::move(open.back());
        open.pop_back();
        if (!found.insert(next).second) continue;
        if (const auto macro = file.macros.find(next); macro != file.macros.end()) {
            open.insert(open.end(), macro->second.uses.begin(), macro->second.uses.end());
        }
        if (const auto tests = file.conditions.find(next); tests != file.conditions.end()) {
            open.insert(open.end(), tests->second.begin(), tests->second.end());
        }
    }
    return found;
}

/// A header that is not at hand could define whatever the files leave undefined or define only "if not yet
/// defined", and could redefine whatever came before it.
bool could_be_set_elsewhere(const std::string& name, const Preprocessed& file) {
    const auto macro = file.macros.find(name);
    if (macro == file.macros.end()) return name != "__DOXYGEN__";
    if (macro->second.source == Macro::Source::command_line) return false;
    if (macro->second.source == Macro::Source::lwip) return find_default(name) != nullptr;
    const auto tests = file.conditions.find(name);
    return macro->second.precedes_missing_header ||
           (tests != file.conditions.end() && tests->second.contains(name));
}

bool is_about_types(const std::string& word) {
    constexpr auto keywords = std::to_array<std::string_view>(
        {"sizeof", "char", "short", "int", "long", "signed", "unsigned", "const", "volatile", "struct"});
    return word.ends_with("_t") || std::ranges::count(keywords, word) != 0;
}

/// The macros that a condition around the option tests, and that the user's build may define.
Names open_questions(const Names& sources, const Preprocessed& file, const OptionsFile& given) {
    Names open;
    for (const std::string& source : given.knows_all_macros ? Names{} : sources) {
        const auto tests = file.conditions.find(source);
        if (tests == file.conditions.end()) continue;
        for (const std::string& name : tests->second) {
            const bool is_settled = file.macros.contains(name) || name == "__DOXYGEN__" ||
                                    name == "__cplusplus" || std::ranges::count(given.undefined, name) != 0;
            if (!is_settled) open.insert(name);
        }
    }
    return open;
}

void explain_missing_value(const std::string& expansion, Option& option) {
    const Names leftovers = names_in(expansion);
    option.breaks_if = std::ranges::any_of(leftovers, is_about_types);
    const std::string subject = fmt::format("{} ({})", option.name, option.origin);
    if (option.breaks_if) {
        option.remedy =
            subject + " has a cast or sizeof, which #if cannot evaluate. Write a plain expression";
    } else if (leftovers.empty()) {
        option.remedy = fmt::format("{} is '{:.60}'. Write a number from 0 to 2^32 - 1", subject,
                                    expansion.substr(std::min<std::size_t>(expansion.size(), 1)));
    } else {
        option.remedy = fmt::format("{} needs {}. Give -D {}=VALUE", subject, fmt::join(leftovers, " and "),
                                    fmt::join(leftovers, "=VALUE -D "));
    }
}

/// Without those from a missing macro that a condition calls, for which there is a better hint.
std::vector<std::string> unexplained_errors(const Preprocessed& file) {
    std::vector<std::string> errors = file.errors;
    std::erase_if(errors, [&](const std::string& error) {
        return !file.called.empty() && (error.find("before token \"(\"") != std::string::npos ||
                                        error.find("function-like macro") != std::string::npos);
    });
    return errors;
}

/// One that is missing, or that only an unsettled condition left out.
bool has_unread_header(const Preprocessed& file, const OptionsFile& given) {
    return !file.missing_headers.empty() || !unexplained_errors(file).empty() ||
           !open_questions({std::string(any_include)}, file, given).empty();
}

Option resolve(const Default& known, const Preprocessed& file, const OptionsFile& given) {
    const Macro& macro = file.macros.find(known.name)->second;
    Option option{std::string(known.name),
                  std::nullopt,
                  macro.origin,
                  true,
                  known.is_main || macro.source != Macro::Source::lwip,
                  {}};
    if (const auto value = file.values.find(known.name); value != file.values.end()) {
        option.value = value->second;
    } else {
        explain_missing_value(file.expansions.find(known.name)->second, option);
        option.breaks_if |= file.malformed.contains(known.name);
    }
    const Names sources = closure_of(known.name, file);
    const bool is_incomplete = !file.missing_headers.empty() || !unexplained_errors(file).empty();
    const bool is_open =
        std::ranges::any_of(sources, [&](const auto& name) { return could_be_set_elsewhere(name, file); });
    option.may_be_in_missing_header = is_incomplete && is_open;
    const bool is_conditional = !open_questions(sources, file, given).empty();
    option.certain = option.value && !option.may_be_in_missing_header && !is_conditional;
    option.may_differ_in_build = is_conditional || (is_open && has_unread_header(file, given));
    return option;
}

void add_reading_doubts(const Preprocessed& file, Options& options) {
    const auto add = [&](const std::string& message) {
        options.doubts.push_back({Severity::unknown, message});
    };
    if (const std::size_t count = file.missing_headers.size(); count != 0) {
        add(fmt::format(
            "The {} {} {} missing, and could change the values marked uncertain. Give -I FOLDER or "
            "--compile-commands FILE.",
            count == 1 ? "header" : "headers", first_few(file.missing_headers), count == 1 ? "is" : "are"));
    }
    if (const std::vector<std::string> errors = unexplained_errors(file); !errors.empty()) {
        add(errors.front() + ". A -D or -I that your build gives may settle it.");
    }
    // A default has no value only because one of the user's has none, and that one is named.
    const bool names_a_cause = std::ranges::any_of(
        options.all, [](const Option& each) { return !each.value && each.origin != "default"; });
    for (const Option& option : options.all) {
        if (option.is_shown && !option.value && (option.origin != "default" || !names_a_cause))
            add(option.remedy + ".");
    }
}

/// Macros that decide the same options share a line.
void add_open_questions(const Preprocessed& file, const OptionsFile& given, Options& options) {
    std::map<std::string, std::vector<std::string>> decided_by;
    for (const Option& option : options.all) {
        if (!option.is_shown && !file.conditions.contains(option.name)) continue;
        for (const std::string& macro : open_questions(closure_of(option.name, file), file, given)) {
            decided_by[macro].push_back(option.name);
        }
    }
    std::map<std::vector<std::string>, std::vector<std::string>> deciding;
    for (const auto& [macro, decided] : decided_by) deciding[decided].push_back(macro);
    for (const auto& [decided, macros] : deciding) {
        const std::string& first = macros.front();
        options.doubts.push_back(
            {Severity::unknown,
             fmt::format("{} {} tested but not defined there, and {} {}. If your build defines {}, give -D "
                         "{}; if not, -U {}.",
                         first_few(macros), macros.size() == 1 ? "is" : "are",
                         macros.size() == 1 ? "decides" : "decide", first_few(decided), first,
                         file.called.contains(first) ? "'" + first + "(...)=VALUE'" : first + "=VALUE",
                         first)});
    }
}

/// It is mostly cast to a pointer, which the preprocessor cannot evaluate.
HeapPointer heap_pointer_in(const Preprocessed& file) {
    if (!file.macros.contains(heap_pointer_macro)) return {};
    if (const auto value = file.values.find(heap_pointer_macro); value != file.values.end())
        return {value->second};
    std::vector<std::string_view> words = split(file.expansions.find(heap_pointer_macro)->second, " ()*&");
    std::erase_if(words,
                  [](std::string_view word) { return word == "void" || is_about_types(std::string(word)); });
    if (words.size() != 1) return {};
    const std::string word(words.front());
    if (!names_in(word).empty()) return {.name = word};
    const std::uint64_t address = std::strtoull(word.c_str(), nullptr, 0);
    return address != 0 && address <= UINT32_MAX ? HeapPointer{address} : HeapPointer{};
}

}  // namespace

std::string first_few(const std::vector<std::string>& names) {
    constexpr std::size_t most = 4;
    if (names.size() <= most) return fmt::format("{}", fmt::join(names, ", "));
    return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + most, ", "),
                       names.size() - most);
}

std::string_view name(Severity severity) {
    constexpr std::array<std::string_view, 4> names{"error", "warning", "unknown", "note"};
    return names[static_cast<std::size_t>(severity)];
}

const Option* Options::find(std::string_view name) const {
    const auto found = std::ranges::find(all, name, &Option::name);
    return found == all.end() ? nullptr : &*found;
}

const Option& Options::operator[](std::string_view name) const {
    const Option* found = find(name);
    if (found == nullptr) throw std::logic_error(fmt::format("{} is not among the options", name));
    return *found;
}

std::size_t Options::require(std::string_view name) const {
    const Option& option = (*this)[name];
    if (!option.value) {
        throw Failure(fmt::format("{} in {} cannot be worked out", name, source), option.remedy);
    }
    return static_cast<std::size_t>(*option.value);
}

void Options::set(std::string_view name, std::size_t value, std::string_view origin) {
    all[static_cast<std::size_t>(&(*this)[name] - all.data())] = {
        std::string(name), value, std::string(origin), true, true, {}};
}

Options read_options(OptionsFile file) {
    file.text = read_text_file(file.path, max_header_size);
    if (is_sdkconfig(*file.text)) return read_sdkconfig(file);
    if (has_directives(*file.text) || file.path.ends_with(".h")) return read_header_options(file);
    throw Failure(file.path + " is no C header, and no sdkconfig of ESP-IDF's",
                  file.text->find("CONFIG_") == std::string::npos
                      ? "Name your lwipopts.h"
                      : "Name the port's lwipopts.h, and give -I with the folder where the build wrote "
                        "sdkconfig.h or autoconf.h");
}

Options read_header_options(const OptionsFile& file) {
    const Preprocessed preprocessed = preprocess(file);
    Options options;
    options.source = file.path;
    options.included_files = preprocessed.files;
    for (const auto& [name, macro] : preprocessed.macros) {
        if (macro.source != Macro::Source::lwip) options.defined.insert(name);
    }
    for (const auto& [name, tests] : preprocessed.conditions) {
        if (!open_questions({name}, preprocessed, file).empty()) options.unsettled.insert(name);
    }
    options.has_unread_header = has_unread_header(preprocessed, file);
    options.release = preprocessed.release;
    options.heap_pointer = heap_pointer_in(preprocessed);
    for (const Default& known : defaults()) options.all.push_back(resolve(known, preprocessed, file));
    add_reading_doubts(preprocessed, options);
    add_open_questions(preprocessed, file, options);
    const auto is_default = [](const Option& option) { return option.origin == "default"; };
    options.has_only_defaults = std::ranges::all_of(options.all, is_default);
    if (options.has_only_defaults) {
        options.doubts.push_back(
            {Severity::unknown,
             file.path + " sets none of lwIP's memory options, so all values are "
                         "lwIP's defaults. Is it the right file? Names and directives are case-sensitive."});
    }
    return options;
}

}  // namespace pbufkit::app::lwip
