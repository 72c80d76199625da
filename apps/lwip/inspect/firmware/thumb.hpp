// The few instructions of ARM's Thumb set that show what a halted processor was doing.
#pragma once

#include "inspect/firmware/memory.hpp"

namespace pbufkit::app::inspect::thumb {

struct Call {
    Address site = 0;
    std::optional<Address> callee{};  ///< Absent for a call through a register.
};

/// The call that `return_address` follows. Nothing if it follows none, and so is some other number.
std::optional<Call> call_before(const Memory& code, Address return_address);

/// Whether the code at `address` goes round for ever, and does nothing on the way.
bool is_endless_loop(const Memory& code, Address address);

/// Whether the instruction before `address` waits for an interrupt or an event.
bool follows_sleep(const Memory& code, Address address);

}  // namespace pbufkit::app::inspect::thumb
