#include "lwip/options/options.hpp"

#include <fmt/format.h>

#include "lwip/options/defaults.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::uint64_t unlimited_heap = std::uint64_t{16} << 20U;
constexpr std::uint64_t unlimited_pool = 1024;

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
    if (macro == file.macros.end()) return true;
    if (macro->second.source == Macro::Source::command_line) return false;
    if (macro->second.source == Macro::Source::lwip) {
        return std::any_of(defaults().begin(), defaults().end(),
                           [&](const Default& each) { return each.name == name; });
    }
    const auto tests = file.conditions.find(name);
    return macro->second.precedes_missing_header ||
           (tests != file.conditions.end() && tests->second.contains(name));
}

bool is_about_types(const std::string& word) {
    return word.ends_with("_t") || word == "sizeof" || word == "int" || word == "unsigned" ||
           word == "long" || word == "short";
}

void explain_missing_value(const std::string& expansion, Option& option) {
    const Names leftovers = names_in(expansion);
    option.has_cast = std::any_of(leftovers.begin(), leftovers.end(), is_about_types);
    const std::string subject = fmt::format("{} ({})", option.name, option.origin);
    if (option.has_cast) {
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

Option resolve(const Default& known, const Preprocessed& file) {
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
    }
    const Names sources = closure_of(known.name, file);
    const bool is_incomplete = !file.missing_headers.empty() || !file.errors.empty();
    const bool is_open = std::any_of(sources.begin(), sources.end(),
                                     [&](const auto& name) { return could_be_set_elsewhere(name, file); });
    option.certain = option.value && !(is_incomplete && is_open);
    return option;
}

void add_doubts(const Preprocessed& file, Options& options) {
    const auto add = [&](const std::string& message) {
        options.doubts.push_back({Severity::unknown, message});
    };
    for (const std::string& header : file.missing_headers) {
        add(
            fmt::format("The header {} is missing, and could change the values marked uncertain. Give its "
                        "folder with -I.",
                        header));
    }
    for (const std::string& error : file.errors) {
        add(error + ". A -D or -I that your build gives may settle it.");
    }
    const bool names_a_cause = std::any_of(options.all.begin(), options.all.end(), [](const Option& each) {
        return !each.value && each.origin != "default";
    });
    std::map<std::string, std::vector<std::string_view>> chosen_by;
    for (const Option& option : options.all) {
        if (!option.is_shown) continue;
        // A default has no value only because one of the user's has none, and that one is named.
        if (!option.value && (option.origin != "default" || !names_a_cause)) add(option.remedy + ".");
        for (const std::string& name : closure_of(option.name, file)) {
            const bool is_open = file.tested_but_undefined.contains(name) ||
                                 (!option.certain && option.value && !file.macros.contains(name));
            if (is_open) chosen_by[name].push_back(option.name);
        }
    }
    for (const auto& [name, affected] : chosen_by) {
        add(fmt::format(
            "{} is tested but not defined there, and decides {}. If your build defines it, give -D {}=VALUE.",
            name, fmt::join(affected, ", "), name));
    }
}

}  // namespace

std::string_view name(Severity severity) {
    constexpr std::array<std::string_view, 4> names{"error", "warning", "unknown", "note"};
    return names[static_cast<std::size_t>(severity)];
}

const Option& Options::operator[](std::string_view name) const {
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const Option& each) { return each.name == name; });
    if (found == all.end()) throw std::logic_error(fmt::format("{} is not among the options", name));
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

Options read_options(const OptionsFile& file) {
    const Preprocessed preprocessed = preprocess(file);
    Options options;
    options.source = file.path;
    options.included_files = preprocessed.files;
    options.has_custom_functions = preprocessed.macros.contains("MEM_CUSTOM_MALLOC") &&
                                   preprocessed.macros.contains("MEM_CUSTOM_CALLOC") &&
                                   preprocessed.macros.contains("MEM_CUSTOM_FREE");
    for (const Default& known : defaults()) options.all.push_back(resolve(known, preprocessed));
    add_doubts(preprocessed, options);
    const auto is_default = [](const Option& option) { return option.origin == "default"; };
    if (std::all_of(options.all.begin(), options.all.end(), is_default)) {
        options.doubts.push_back(
            {Severity::unknown,
             file.path + " sets none of lwIP's memory options, so all values are "
                         "lwIP's defaults. Is it the right file? Names and directives are case-sensitive."});
    }
    return options;
}

std::vector<std::string> apply_options(const Options& options, Settings& settings) {
    std::vector<std::string> warnings;
    for (const Problem& doubt : options.doubts) warnings.push_back(doubt.message);
    settings.policy = Policy::greedy;
    for (const auto& [option, flag] : option_flags) {
        const NumericSetting& setting = *find_numeric_setting(flag);
        const bool is_pool_count = option == "PBUF_POOL_SIZE" || option.starts_with("MEMP_NUM_TCP");
        const bool is_unlimited =
            option == "MEM_SIZE" ? !options.has_own_heap() : is_pool_count && !options.has_own_pools();
        if (is_unlimited && options[option].origin != "--" + std::string(flag)) {
            settings.*setting.member = is_pool_count ? unlimited_pool : unlimited_heap;
            warnings.push_back(fmt::format("{} limits nothing with these options. Using --{} {}.", option,
                                           flag, settings.*setting.member));
            continue;
        }
        const std::uint64_t value = options.require(option);
        settings.*setting.member = std::clamp(value, setting.least, setting.most);
        if (settings.*setting.member != value) {
            warnings.push_back(fmt::format("{} is {}, but --{} can only be {}.", option, value, flag,
                                           settings.*setting.member));
        }
    }
    if (!options.has_own_heap()) settings.heap = HeapKind::libc;
    if (!options.is_on("IP_REASSEMBLY")) settings.reassembly_datagrams = 0;
    return warnings;
}

}  // namespace pbufkit::app::lwip
