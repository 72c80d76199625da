#include "analysis/verdict.hpp"

#include <fmt/format.h>

#include "analysis/findings.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {
namespace {

void add_client_doubts(const Traffic& traffic, bool is_users_application, std::vector<Doubt>& doubts) {
    const std::string expect_echo =
        "A scenario's clients expect an echo at --port. For any other service, replay a capture";
    if (traffic.wrong_bytes != 0) {
        doubts.push_back(
            {"the clients got " + plural(traffic.wrong_bytes, "wrong byte"),
             is_users_application ? expect_echo : "That is a fault in pbufkit. Please report the command"});
    }
    if (traffic.broken_connections != 0) {
        doubts.push_back({plural(traffic.broken_connections, "connection") + " broke before the end",
                          is_users_application
                              ? expect_echo
                              : "Lower --loss, --delay or --app-delay, so that the clients can finish"});
    }
}

void add_conversation_doubts(const ConversationCounts& counts, bool is_users_application,
                             std::vector<Doubt>& doubts) {
    if (counts.completed == counts.total) return;
    std::string reason = fmt::format("{} of {} did not complete", counts.total - counts.completed,
                                     plural(counts.total, "conversation"));
    if (const auto& first = counts.first_broken)
        reason += fmt::format(", such as {} from frame {}", describe(first->flow), first->frame);
    doubts.push_back(
        {reason,
         is_users_application
             ? "Check that the application listens and connects as the captured device did, or leave those "
               "out with --filter"
             : "Lower --loss or shorten --outage if you gave them, or leave those out with --filter"});
}

/// ARP and broadcasts reach every station, so they do not show that this one was tried.
void add_reach_doubts(const Findings& findings, std::vector<Doubt>& doubts) {
    const FrameCounts& frames = findings.frames;
    if (frames.for_device != 0 && frames.for_device >= frames.for_device_rejected) return;
    const std::string reason =
        frames.for_device_rejected == 0
            ? fmt::format("no frame addressed to the device reached it, of {} read", frames.read)
            : fmt::format("{} of the {} addressed to the device did not get past its first checks",
                          frames.for_device_rejected,
                          plural(frames.for_device + frames.for_device_rejected, "frame"));
    doubts.push_back({reason, findings.how_to_reach_device});
}

}  // namespace

RunVerdict decide(bool ran_out, const std::vector<Doubt>& doubts, bool shows_trouble) {
    if (ran_out) return {RunVerdict::Kind::short_of_memory};
    if (shows_trouble) return {RunVerdict::Kind::suspect};
    return doubts.empty() ? RunVerdict{} : RunVerdict{RunVerdict::Kind::unknown, doubts.front()};
}

Doubt ended_early(const std::string& where, const std::string& error) {
    const std::string_view message = std::string_view(error).substr(0, error.find_last_not_of('.') + 1);
    return {"the run ended early, " + where, fmt::format("The cause: {}", message)};
}

std::optional<Doubt> misconduct_in(const Findings& findings) {
    if (const std::optional<Crash>& crash = findings.crash) {
        const std::string where =
            crash->frame == 0 ? "before its first frame" : fmt::format("at frame {}", crash->frame);
        return Doubt{fmt::format("the application {} {} ({}): it {}", crash->is_hang ? "hung" : "crashed",
                                 where, approximately(crash->time), crash->cause),
                     fmt::format("To see {}, add --debugger 'gdb --args' to a replay of the same traffic",
                                 crash->site.empty() ? "where" : "more")};
    }
    if (findings.application.empty() || findings.memory.leaks.empty()) return std::nullopt;
    const LeakedBlocks& most = findings.memory.leaks.front();
    const std::string which =
        most.blocks == findings.memory.leaked ? "" : fmt::format(" {} of them", most.blocks);
    const bool runs_lwip = findings.memory.of(most.resource).peak.words != nullptr;
    return Doubt{
        fmt::format("the application leaked {},{} {}", plural(findings.memory.leaked, "block"), which,
                    most.site.empty() ? fmt::format("received from frame {} on", most.first_frame)
                                      : (runs_lwip ? "from " : "allocated at ") + most.site),
        fmt::format("It still held them when every connection had closed. If it keeps them on purpose, let "
                    "go of them in "
                    "its {}shut_down()",
                    runs_lwip ? "pbufkit_" : "")};
}

RunVerdict verdict_on(const Findings& findings) {
    std::vector<Doubt> doubts;
    if (!findings.error.empty()) {
        doubts.push_back(ended_early("after " + plural(findings.frames.read, "frame"), findings.error));
    }
    doubts.insert(doubts.end(), findings.doubts.begin(), findings.doubts.end());
    add_reach_doubts(findings, doubts);
    if (findings.conversations)
        add_conversation_doubts(*findings.conversations, !findings.application.empty(), doubts);
    if (findings.traffic) add_client_doubts(*findings.traffic, !findings.application.empty(), doubts);
    if (findings.memory.leaked != 0) {
        doubts.push_back({plural(findings.memory.leaked, "block") + " leaked",
                          "That is a fault in pbufkit. Please report the command"});
    }
    const std::optional<Doubt> misconduct = misconduct_in(findings);
    if (misconduct && (!findings.memory.first_failure || findings.has_injected_failure))
        return {RunVerdict::Kind::suspect, *misconduct};
    return decide(findings.memory.first_failure.has_value(), doubts);
}

}  // namespace pbufkit::app
