#include "lwip/advice/advice.hpp"

#include <fmt/format.h>

#include "lwip/advice/caveats.hpp"
#include "lwip/options/rules.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t most_suspects = 3;
/// Smaller windows are offered if they save this much, and a quarter of the RAM.
constexpr std::size_t worthwhile_saving = 4096;
/// Below four segments, one loss costs a time-out, as three duplicate ACKs cannot come.
constexpr std::size_t least_window_segments = 4;
/// The most that TLS 1.2 may add to a record's 16384 bytes is 2048, and its header 5.
constexpr std::size_t longest_tls_record = 16384 + 2048 + 5;

bool is_suspect(const Advice& advice, std::string_view name) {
    return std::any_of(advice.suspects.begin(), advice.suspects.end(),
                       [&](const Suspect& each) { return each.name == name; });
}

std::size_t recommended_rx_buffers(const std::vector<Sizing>& sizings) {
    return sizings[1].option == rx_pool ? sizings[1].recommended : 0;
}

/// Some signs are everyday events unless a limit explains them.
void add_signs(const Observed& observed, Advice& advice) {
    for (std::size_t i = 0; i < sign_count; ++i) {
        const auto sign = static_cast<Sign>(i);
        const bool is_everyday = sign == Sign::window_not_filled || sign == Sign::sender_stalls ||
                                 sign == Sign::unanswered_request;
        const bool is_explained = std::any_of(advice.suspects.begin(), advice.suspects.end(),
                                              [&](const Suspect& each) { return each.sign == sign; });
        if (observed.has(sign) && (is_explained || !is_everyday))
            advice.signs.emplace_back(sign, observed[sign]);
    }
}

/// The device's own count of failures comes first, then what both the wire and the model accuse.
void rank_suspects(const Given& given, Advice& advice) {
    const auto add = [&](std::string_view name) {
        std::vector<std::string_view>& names = advice.likeliest;
        if (names.size() < most_suspects && std::count(names.begin(), names.end(), name) == 0)
            names.push_back(name);
    };
    if (given.shows_leak) add(leak);
    for (const Sizing& sizing : advice.sizings) {
        const auto measured = given.statistics.find(sizing.option);
        if (measured != given.statistics.end() && measured->second.failures != 0) add(sizing.option);
    }
    if (!advice.suspects.empty()) add(advice.suspects.front().name);
    for (const Sizing& sizing : advice.sizings) {
        if (sizing.is_too_small && is_suspect(advice, sizing.option)) add(sizing.option);
    }
    for (const Suspect& suspect : advice.suspects) add(suspect.name);
    for (const Sizing& sizing : advice.sizings) {
        if (sizing.is_too_small) add(sizing.option);
    }
}

/// The one window that advice changes. Every other number is then worked out for the new one.
std::optional<Sizing> window_for_tls(const Case& facts, const Advice& advice) {
    const bool is_too_small = facts.options.is_on("LWIP_ALTCP_TLS") && facts.target.window < full_tls_record;
    if (!facts.target.has_tcp || !(is_too_small || is_suspect(advice, "TCP_WND"))) return std::nullopt;
    const std::size_t segments = detail::divide_up(longest_tls_record, facts.target.mss);
    return Sizing{.option = "TCP_WND",
                  .resource = {},
                  .configured = facts.options["TCP_WND"].value,
                  .need = full_tls_record,
                  .recommended = segments * facts.target.mss,
                  .why = fmt::format("{} segments of {} hold the longest TLS record, of {} bytes.", segments,
                                     facts.target.mss, longest_tls_record)};
}

/// Sets the send buffer, and what STM32Cube and others write out as numbers although it follows from that.
void set_send_buffer(std::size_t segments, std::size_t mss, Options& options, Choice& choice) {
    for (const auto& [option, value] :
         {std::pair<std::string_view, std::size_t>{"TCP_SND_BUF", segments * mss},
          {"TCP_SND_QUEUELEN", 4 * segments},
          {"TCP_SNDLOWAT", 2 * mss + 1},
          {"TCP_SNDQUEUELOWAT", 2 * segments}}) {
        if (option == "TCP_SND_BUF" || options[option].origin != "default")
            choice.lines.emplace_back(option, value);
        options.set(option, value, "choice");
    }
}

/// Shrinks a window only if the capture made no use of it, so the model's peaks still hold.
void offer_smaller_windows(const Case& facts, Advice& advice) {
    const std::size_t mss = facts.target.mss;
    const std::size_t small = least_window_segments * mss;
    Options smaller = facts.options;
    Choice choice{"smaller_windows",
                  fmt::format("A connection then moves at most {} bytes in each round trip, which is all "
                              "that this capture needed.",
                              small),
                  {}};
    if (facts.target.window > small && facts.observed.largest_peer_flight <= small &&
        facts.observed.unread_segments <= least_window_segments && !smaller.is_on("LWIP_ALTCP_TLS")) {
        smaller.set("TCP_WND", small, "choice");
        choice.lines.emplace_back("TCP_WND", small);
    }
    if (facts.target.send_buffer > small &&
        facts.followed.cautious.one_connection[Resource::tcp_seg] <= least_window_segments) {
        set_send_buffer(least_window_segments, mss, smaller, choice);
    }
    if (choice.lines.empty() || !advice.ram_recommended) return;
    const Case then(facts.followed, smaller, facts.given);
    std::vector<Sizing> sizings = measure(then);
    recommend(then, {}, false, sizings);
    for (std::size_t i = 0; i < sizings.size(); ++i) {
        if (sizings[i].limits_something && sizings[i].recommended != advice.sizings[i].recommended) {
            choice.lines.emplace_back(sizings[i].option, sizings[i].recommended);
        }
    }
    const std::size_t before = *advice.ram_recommended;
    choice.saves =
        before -
        std::min(
            before,
            ram_of(with_recommended(smaller, sizings), recommended_rx_buffers(sizings)).value_or(before));
    if (choice.saves >= std::max(worthwhile_saving, before / 4)) advice.choices.push_back(choice);
}

void add_recommendations(const Case& facts, Advice& advice) {
    const std::optional<Sizing> window = window_for_tls(facts, advice);
    const Options widened = window ? with_recommended(facts.options, {*window}) : facts.options;
    recommend(Case(facts.followed, widened, facts.given), advice.suspects,
              !advice.verdict.is_enough() || !advice.doubts.empty(), advice.sizings);
    if (window) advice.sizings.push_back(*window);
    for (Sizing& sizing : advice.sizings) {
        if (advice.has_device) break;
        sizing.recommended = facts.configured(sizing.option);
        sizing.why = "It stays, as the capture does not show the device.";
    }
}

}  // namespace

Advice advise(const Followed& followed, const Options& options, const Given& given) {
    const Case facts(followed, options, given);
    Advice advice;
    advice.report = followed.report;
    advice.has_device = followed.names_device;
    advice.doubts = doubts_about(facts);
    advice.sizings = measure(facts);
    // Where the capture lacks the answers, signs prove nothing.
    if (followed.shows_sending) {
        advice.suspects = diagnose(facts);
        add_signs(followed.observed, advice);
    }
    rank_suspects(given, advice);
    const bool is_short = std::any_of(advice.sizings.begin(), advice.sizings.end(),
                                      [](const Sizing& each) { return each.is_too_small; });
    advice.verdict = decide(is_short, advice.doubts, !advice.suspects.empty());

    add_recommendations(facts, advice);
    const Options changed = with_recommended(options, advice.sizings);
    advice.ram_configured = ram_of(options, given.firmware.rx_buffers);
    advice.ram_recommended = ram_of(changed, recommended_rx_buffers(advice.sizings));
    advice.problems = check_rules(changed);
    std::erase_if(advice.problems, [](const Problem& each) { return each.severity == Severity::note; });
    advice.assumptions = assumptions_of(facts);
    if (advice.verdict.is_enough() && facts.target.has_tcp) offer_smaller_windows(facts, advice);
    if (followed.overran_options) {
        advice.report.warnings.emplace_back(
            "The device went beyond what TCP_WND, TCP_SND_BUF, LWIP_TCP or LWIP_IPV6 allow. Either it does "
            "not "
            "run these options, the capture lacks ACKs, or --ip is not the device.");
    }
    return advice;
}

}  // namespace pbufkit::app::lwip
