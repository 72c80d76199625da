// What the network answers in a replay, apart from the conversations.
#pragma once

#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app {

/// Makes the answer to a frame from the device that asks for a neighbour's hardware address. Says whether it
/// is one. Every station that it asks for is there.
bool answer_solicitation(const netif::Frame& frame, const netif::Headers& headers,
                         std::vector<std::byte>& answer);

/// Makes the reset with which a host answers a segment of a connection that it has forgotten. Says whether
/// the segment needs one: only data and a FIN would be sent again and again.
bool answer_stray_segment(const netif::Headers& headers, std::vector<std::byte>& answer);

}  // namespace pbufkit::app
