// Real network interfaces: a TAP device, or any Ethernet interface through libpcap. Linux only.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pbufkit/netif/failure.hpp"
#include "pbufkit/netif/frame.hpp"
#include "pbufkit/pbuf/store.hpp"

namespace pbufkit::netif {

/// Give it to a `Stack` as its `Link`, and give both to a `RunLoop`. Only `open_tap` and `open_interface`
/// make one: later releases may add members.
class Interface : public Link {
public:
    virtual ~Interface() = default;

    [[nodiscard]] virtual const std::string& name() const = 0;
    /// Becomes readable when frames wait.
    [[nodiscard]] virtual int descriptor() const = 0;
    /// Whether frames come as a host has them above its card: with unfinished checksums, and joined.
    [[nodiscard]] virtual bool shows_offloads() const = 0;

    /// The next frame, if one waits. It is valid until the next call. It may lie `in_place` in the store's
    /// pool; then, unless `whole` is asked for, `bytes` may be just its headers. Throws a `Failure` once the
    /// interface has gone.
    virtual std::optional<Frame> read(Store& store, bool whole) = 0;

    /// Sends a frame. One that the system refuses, as when the interface is down, is lost and counted.
    void send(const Packet& frame) noexcept { refused_ += write(frame) ? 0 : 1; }
    void transmit(Packet&& frame) final { send(Packet(std::move(frame))); }
    [[nodiscard]] std::uint64_t refused() const { return refused_; }
    /// Frames that the kernel threw away since the interface was opened, because they were not read in time.
    [[nodiscard]] virtual std::uint64_t missed() const = 0;

private:
    virtual bool write(const Packet& frame) noexcept = 0;

    std::uint64_t refused_ = 0;
};

struct TapConfig {
    std::string name;
    std::size_t mtu = 1500;
    Ipv4Address host_address{};  ///< Of the kernel's end. None if 0.
    std::uint8_t host_prefix = 24;
    bool configure_existing = false;  ///< Otherwise a device that was there already is left as it is.
    /// Otherwise IPv6 is turned off on the kernel's end, which would send frames unasked. See
    /// `add_ipv6_address`.
    bool keeps_ipv6 = false;
};

/// Attaches to the device or, if there is none of that name, creates it and brings it up. Throws a `Failure`.
std::unique_ptr<Interface> open_tap(const TapConfig& config);
/// Captures and injects with libpcap, in promiscuous mode. Throws a `Failure`.
std::unique_ptr<Interface> open_interface(const std::string& name);

}  // namespace pbufkit::netif
