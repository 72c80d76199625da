#include "model/observed.hpp"

#include <fmt/format.h>

namespace pbufkit::app::lwip {
namespace {

using namespace std::chrono_literals;

/// Loss on a link does not take three questions in a row that lie seconds apart.
constexpr std::uint64_t questions_for_silence = 3;
constexpr Time shortest_silence = 2s;
/// Clients that come within this time of each other would have been served together.
constexpr Time one_wave = 1s;

struct SignWords {
    std::string_view name;
    std::string_view noun;
    std::string_view rest;
};

constexpr std::array<SignWords, sign_count> sign_words{{
    {"went_silent", "frame", "at the end got no answer, nor did anything else"},
    {"unanswered_arp", "address request", "got no answer"},
    {"unanswered_ping", "ping", "got no answer"},
    {"unanswered_syn", "SYN", "got no answer"},
    {"unanswered_datagram", "datagram", "got no answer"},
    {"unanswered_request", "TCP request", "got no answer"},
    {"reset_after_handshake", "connection", "got a reset straight after the handshake"},
    {"retransmission", "segment", "had to be sent to it again"},
    {"window_stays_shut", "connection", "had its window shut for good"},
    {"sender_stalls", "pause", "interrupted its sending while the peer was ready"},
    {"window_not_filled", "connection", "never had a full send buffer in flight"},
    {"reassembly_timeout", "datagram", "timed out in its reassembly"},
    {"outage", "failure", "came while the link seemed to be down"},
}};

}  // namespace

std::string_view name(Sign sign) { return sign_words[static_cast<std::size_t>(sign)].name; }

std::string describe(Sign sign, std::uint64_t count) {
    const SignWords& words = sign_words[static_cast<std::size_t>(sign)];
    return fmt::format("{} {}", plural(count, words.noun), words.rest);
}

void Observed::note(Sign sign, std::uint64_t frame, std::uint64_t count) {
    noted_.emplace_back(sign, Sighting{count, frame});
}

void Observed::on_question(Time now, std::uint64_t frame) {
    if (questions_.count++ == 0) {
        questions_.first_frame = frame;
        first_question_ = now;
    }
    last_question_ = now;
}

void Observed::on_answer() {
    questions_ = {};
    has_answered_ = true;
}

void Observed::on_opening(Time now) {
    connections.raise();
    while (!refusals_.empty() && now - refusals_.front() > one_wave) refusals_.pop_front();
    connections_wanted = std::max(connections_wanted, connections.now + refusals_.size());
}

void Observed::finish() {
    if (has_answered_ && questions_.count >= questions_for_silence &&
        last_question_ - first_question_ >= shortest_silence) {
        note(Sign::went_silent, questions_.first_frame, questions_.count);
    }
    for (const auto& [sign, noted] : std::exchange(noted_, {})) {
        const auto outage = outages_.lower_bound(noted.first_frame);
        const bool is_excused = outage != outages_.end() && outage->second <= noted.first_frame;
        Sighting& seen = signs_[static_cast<std::size_t>(is_excused ? Sign::outage : sign)];
        seen.first_frame =
            seen.count == 0 ? noted.first_frame : std::min(seen.first_frame, noted.first_frame);
        seen.count += noted.count;
    }
}

}  // namespace pbufkit::app::lwip
