// Real network interfaces.
#pragma once

#include <memory>
#include <string>

#include "pbufkit/netif/frame.hpp"
#include "pbufkit/pbuf/store.hpp"

namespace pbufkit::netif {

class Port {
public:
    virtual ~Port() = default;

    [[nodiscard]] virtual const std::string& name() const = 0;
    /// Becomes readable when frames wait.
    [[nodiscard]] virtual int descriptor() const = 0;
    /// Whether frames come as a host has them above its card, with offload artefacts.
    [[nodiscard]] virtual bool shows_offloads() const = 0;

    /// The next frame, if one waits. It may lie `in_place` in the store's pool; then, unless `whole` is asked
    /// for, `bytes` may be just its headers. Throws a `Failure` once the interface has gone.
    virtual std::optional<Frame> read(Store& store, bool whole) = 0;
    /// Never throws, as the stack calls it. Says whether the system took the frame.
    virtual bool write(const Packet& frame) noexcept = 0;
};

struct TapConfig {
    std::string name;
    std::size_t mtu = 1500;
    Ipv4Address host_address;  ///< The kernel's end.
    std::uint8_t host_prefix = 24;
    bool configure_existing = false;  ///< Otherwise a device that was there already is left as it is.
};

/// Creates and configures the device, or attaches to it if it exists.
std::unique_ptr<Port> open_tap(const TapConfig& config);
/// Captures and injects with libpcap.
std::unique_ptr<Port> open_interface(const std::string& name);

}  // namespace pbufkit::netif
