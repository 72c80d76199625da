// The number for each option. Each starts from what the options promise, and the capture can only raise it.
#pragma once

#include "lwip/advice/arithmetic.hpp"
#include "lwip/advice/case.hpp"

namespace pbufkit::app::lwip {

/// A starved device shows less than it wants, so there every connection is given all that its windows allow.
enum class Health : std::uint8_t { healthy, starved };

/// The heap and the receive buffers, which are most of the RAM. `control_blocks` is the recommended number.
Arithmetic recommend_heap(const Case& facts, Health health, std::size_t control_blocks);
Arithmetic recommend_receive_buffers(const Case& facts, Health health, std::size_t heap);
/// For PBUF_POOL, where the driver has buffers of its own.
Arithmetic recommend_unused_pool(const Case& facts);
Arithmetic recommend_reassembly_buffers(const Case& facts, std::size_t receive_buffers);

/// Any other pool, or a mailbox. These take a few bytes each, so they follow the worst case.
Arithmetic recommend_small(const Case& facts, std::string_view option, Health health,
                           std::size_t receive_buffers);

}  // namespace pbufkit::app::lwip
