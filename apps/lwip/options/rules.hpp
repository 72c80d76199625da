#pragma once

#include "lwip/options/options.hpp"

namespace pbufkit::app::lwip {

/// Errors first, then warnings, then notes. A rule that needs a value which could not be worked out is passed
/// over.
std::vector<Problem> check_rules(const Options& options);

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
