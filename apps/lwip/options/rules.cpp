#include "options/rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "options/rule.hpp"

namespace pbufkit::app::lwip {
namespace {

using Test = std::function<bool(Values&)>;

/// A compile-time rule that the options break, as they were read.
struct Breach {
    std::string rule;
    std::string values;
    Names uncertain;
    Release since;  ///< The oldest from which on every candidate has the rule.
};

std::string values_shown(const Values& values) {
    return values.used().empty() ? "" : fmt::format(" ({})", fmt::join(values.used(), "; "));
}

bool knows_release(const Options& options) { return options.release && is_known(*options.release); }

/// The releases that the project may be using, oldest first.
std::span<const Release> candidates(const Options& options) {
    if (options.release && is_known(*options.release)) return {&*options.release, 1};
    return known_releases;
}

/// If the release is not known, the newest speaks for the project, and the others can only excuse it.
void try_rule(const Options& options, const std::string& rule, const Test& is_broken,
              std::vector<Breach>& breaches) {
    std::optional<Breach> breach;
    const std::span<const Release> releases = candidates(options);
    for (std::size_t left = releases.size(); left != 0; --left) {
        Values values(options, releases[left - 1]);
        if (!is_broken(values) || !values.complete()) break;
        if (!breach) breach = Breach{rule, values_shown(values), {}, {}};
        breach->uncertain.insert(values.uncertain().begin(), values.uncertain().end());
        breach->since = releases[left - 1];
    }
    if (breach) breaches.push_back(*breach);
}

std::vector<Breach> breaches_of(const Options& options) {
    std::vector<Breach> breaches;
    // A default is unfit for #if only through an option of the user's, which is named instead if it is tested
    // too.
    for (const bool takes_defaults : {false, true}) {
        for (const TestedOption& tested : tested_options()) {
            if ((options[tested.name].origin == "default") != takes_defaults) continue;
            try_rule(
                options,
                fmt::format("{} must have no cast, sizeof or semicolon, as lwIP tests it with #if",
                            tested.name),
                [&](Values& v) { return tested.is_tested(v) && v.option(tested.name).breaks_if; }, breaches);
        }
        if (!breaches.empty()) break;
    }
    for (const Rule& rule : compile_time_rules())
        try_rule(options, std::string(rule.message), rule.is_broken, breaches);
    return breaches;
}

/// Sentences on why a breach is no proof; empty if it is.
std::string excuses_for(const Breach& breach, const Options& options) {
    std::string excuses;
    if (!breach.uncertain.empty()) {
        excuses = fmt::format(" That stops the build unless what could not be read changes {}.",
                              fmt::join(breach.uncertain, " or "));
    }
    if (options.release && !knows_release(options)) {
        excuses += fmt::format(" Whether lwIP {} has this rule is not known.", name(*options.release));
    } else if (breach.since != candidates(options).front()) {
        excuses += fmt::format(
            " lwIP {} and later do not compile with that, but older ones do. Give -I with lwIP's "
            "include folder, which shows the release.",
            name(breach.since));
    }
    return excuses;
}

Problem problem_of(const Breach& breach, const Options& options) {
    const std::string message = breach.rule + breach.values + ".";
    if (options.waived_rules && options.waived_rules->contains(breach.rule))
        return {Severity::note,
                message + " The firmware was built all the same, so its lwIP does not check that."};
    const std::string excuses = excuses_for(breach, options);
    return {excuses.empty() ? Severity::error : Severity::unknown, message + excuses};
}

void check(const Options& options, Severity severity, std::span<const Rule> rules,
           std::vector<Problem>& problems) {
    for (const Rule& rule : rules) {
        Values values(options, candidates(options).back());
        if (!rule.is_broken(values) || !values.complete()) continue;
        const bool may_be_mended = severity == Severity::warning && values.is_doubtful();
        problems.push_back({may_be_mended ? Severity::note : severity,
                            fmt::format("{}{}.{}", rule.message, values_shown(values),
                                        may_be_mended ? " What could not be read may mend that." : "")});
    }
}

}  // namespace

const Option& Values::option(std::string_view name) {
    const Option& found = options_[name];
    if (found.may_differ_in_build || (!found.value && !found.breaks_if)) uncertain_.emplace(name);
    return found;
}

std::int64_t Values::term(std::string_view name) {
    const std::optional<std::int64_t> value = option(name).value;
    complete_ = complete_ && value;
    return value.value_or(1);
}

std::int64_t Values::operator[](std::string_view name) {
    is_doubtful_ |= options_[name].may_be_in_missing_header;
    mention(fmt::format("{} is {}", name, options_.count(name)));
    return term(name);
}

bool Values::defines(std::string_view name) {
    const bool is_defined = options_.defined.contains(name);
    if (options_.unsettled.contains(name) || (!is_defined && options_.has_unread_header))
        uncertain_.emplace(name);
    return is_defined;
}

void Values::mention(const std::string& fact) {
    if (std::ranges::count(used_, fact) == 0) used_.push_back(fact);
}

std::int64_t Values::buffer_payload() {
    for (const char* part : {"PBUF_LINK_ENCAPSULATION_HLEN", "PBUF_LINK_HLEN", "PBUF_IP_HLEN"}) option(part);
    return (*this)["PBUF_POOL_BUFSIZE"] - static_cast<std::int64_t>(header_allowance(options_));
}

std::size_t header_allowance(const Options& options) {
    std::int64_t total = options["PBUF_LINK_ENCAPSULATION_HLEN"].value.value_or(0) +
                         options["PBUF_LINK_HLEN"].value.value_or(14);
    total += options["PBUF_IP_HLEN"].value.value_or(20) + options["PBUF_TRANSPORT_HLEN"].value.value_or(20);
    return static_cast<std::size_t>(total);
}

std::size_t reassembly_queues(const Options& options) {
    return (options.is_on("IP_REASSEMBLY") ? 1U : 0U) +
           (options.is_on("LWIP_IPV6") && options.is_on("LWIP_IPV6_REASS") ? 1U : 0U);
}

std::vector<Problem> check_rules(const Options& options) {
    std::vector<Problem> problems;
    for (const Breach& breach : breaches_of(options)) problems.push_back(problem_of(breach, options));
    check(options, Severity::warning, warning_rules(), problems);
    check(options, Severity::note, note_rules(), problems);
    std::ranges::stable_sort(problems, {}, &Problem::severity);
    return problems;
}

RunVerdict verdict_on(const std::vector<Problem>& problems) {
    std::vector<Doubt> doubts;
    for (const Problem& problem : problems) {
        if (problem.severity == Severity::error) return decide(true, {});
        if (problem.severity == Severity::unknown)
            doubts.push_back(
                {"not all of the options are known", problem.message.substr(0, problem.message.size() - 1)});
    }
    return decide(false, doubts);
}

void accept_as_compiled(Options& options) {
    Names& waived = options.waived_rules.emplace();
    for (const Breach& breach : breaches_of(options)) waived.insert(breach.rule);
}

}  // namespace pbufkit::app::lwip
