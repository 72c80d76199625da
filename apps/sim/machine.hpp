#pragma once

#include "sim/any_heap.hpp"
#include "sim/device.hpp"

namespace pbufkit::app {

/// What a run decides about a stack, beyond the user's settings.
struct StackExtras {
    /// The frames come from a file: nobody answers ARP, any VLAN is the device's, and fragments may be cut
    /// short.
    bool is_replay = false;
    std::uint64_t seed = 0;
    SequenceSource initial_sequence{};
    std::size_t udp_bindings = 1;
    bool is_on_real_link = false;  ///< It may have routers, and other stations with the same address.
};

/// One board: its memory, its network device and its stack.
class Machine {
public:
    Machine(const Settings& settings, const StackExtras& extras, DeviceListener& listener,
            Observer* observer);

    [[nodiscard]] const AnyHeap& heap() const { return heap_; }
    Store& store() { return store_; }
    Device& device() { return device_; }
    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] const Stack& stack() const { return stack_; }
    Stack& stack() { return stack_; }

private:
    Machine(const Settings& settings, const Store::Config& store, const Stack::Config& stack,
            DeviceListener& listener, Observer* observer);

    Storage store_storage_;
    Storage stack_storage_;
    AnyHeap heap_;
    Store store_;
    Device device_;
    Stack stack_;
};

}  // namespace pbufkit::app
