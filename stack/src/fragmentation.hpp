#pragma once

#include "pbufkit/stack/detail/reassembly.hpp"

namespace pbufkit::detail {

/// Cuts a datagram into fragments of at most `room` bytes, and calls `send(fragment, place)` for each.
/// Splitting copies nothing, and lets each fragment's buffers go as soon as it has left.
template <class Send>
Status send_in_fragments(Context& context, Packet& rest, std::size_t room, Send send) {
    const std::size_t most = room & ~std::size_t{7};
    for (std::size_t offset = 0;; offset += most) {
        Result<Packet> later = rest.split(std::min(most, rest.size()), Holder::stack);
        if (!later) {
            context.count(Eviction::reply_unsent);
            return later.error();
        }
        const Status sent = send(rest, FragmentPlace{u16(offset), !later->empty()});
        rest = std::move(*later);
        if (!sent || rest.empty()) return sent;
    }
}

}  // namespace pbufkit::detail
