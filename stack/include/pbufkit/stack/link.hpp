#pragma once

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {

/// The driver, as the stack sees it.
class Link {
public:
    /// Sends one Ethernet frame, unpadded and without FCS. Keep the packet for as long as the hardware needs
    /// it, after `unshare` if it `is_borrowed`. Do not call into the stack from here.
    virtual void transmit(Packet&& frame) = 0;

protected:
    ~Link() = default;
};

/// The checksums of a received frame that the stack need not test, as when the hardware has.
struct Verified {
    bool ip_header = false;
    bool transport = false;
};

}  // namespace pbufkit
