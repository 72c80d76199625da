// A stack that owns all its memory, made from one configuration. Each of these is a `Stack`.
#pragma once

#include <vector>

#include "pbufkit/stack/detail/host_memory.hpp"

namespace pbufkit {

/// Takes its memory from `operator new`, once. The link and the observer must outlive it, and it must outlive
/// its packets. Check `status` once it is made.
class Host : detail::HostMemory<std::vector<std::byte>>, public Stack {
public:
    Host(Link& link, const HostConfig& config, Observer* observer = nullptr)
        : HostMemory(config, observer), Stack(own_store(), link, stack_storage(config), config.stack) {}

    using HostMemory::heap;
};

/// The same for firmware: the memory is part of the object, so make it a static one.
template <const HostConfig& config>
class StaticHost : detail::HostMemory<detail::FixedBytes<detail::host_storage_size(config)>>, public Stack {
    using Memory = detail::HostMemory<detail::FixedBytes<detail::host_storage_size(config)>>;
    static_assert(detail::why_impossible(config.store) != Error::bad_alignment,
                  "The alignment must be a power of two.");
    static_assert(detail::why_impossible(config.store) != Error::bad_size,
                  "pool_bufsize must be 1 to 65,535 once aligned.");
    static_assert(detail::is_possible(config.stack),
                  "No station can have this address, prefix, VLAN or MTU.");

public:
    /// The seed and the hardware address are arguments, as a board learns them only when it runs.
    StaticHost(Link& link, std::uint64_t seed, MacAddress mac = config.stack.mac,
               Observer* observer = nullptr)
        : Memory(config, observer),
          Stack(Memory::own_store(), link, Memory::stack_storage(config), with_identity(seed, mac)) {}

    using Memory::heap;

private:
    static StackConfig with_identity(std::uint64_t seed, MacAddress mac) {
        StackConfig stack = config.stack;
        stack.seed = seed;
        stack.mac = mac;
        return stack;
    }
};

}  // namespace pbufkit
