#pragma once

#include "analysis/verdict.hpp"
#include "options/options.hpp"

namespace pbufkit::app::lwip {

/// In the order of `Severity`. A broken compile-time rule is an error only if all that it rests on is
/// certain, and if the project's release of lwIP has it, or every release does. Otherwise it is `unknown`. A
/// rule that needs a value which could not be worked out is passed over.
std::vector<Problem> check_rules(const Options& options);

/// An error counts as running short. Without one, anything `unknown` leaves the verdict open.
RunVerdict verdict_on(const std::vector<Problem>& problems);

/// For the options of a firmware that was linked. Whatever rule they break, its lwIP does not have.
void accept_as_compiled(Options& options);

/// The headers that lwIP allows for in front of a segment's data.
std::size_t header_allowance(const Options& options);

/// IPv4 and IPv6 each may hold IP_REASS_MAX_PBUFS.
std::size_t reassembly_queues(const Options& options);

/// How many full send buffers the heap should hold. lwIP's default of five control blocks says nothing of the
/// user's plans. Whoever sets more expects many clients, and the heap should serve over a quarter of them,
/// but past a dozen the blocks are mostly there for TIME_WAIT.
inline std::size_t least_send_buffers(std::size_t control_blocks) {
    return control_blocks <= 5 ? 1 : std::min<std::size_t>(control_blocks / 4 + 1, 3);
}

/// 16384 bytes of data, with the header, nonce and tag of AES-GCM.
inline constexpr std::size_t full_tls_record = 16413;

}  // namespace pbufkit::app::lwip
