#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/if_link.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "pbufkit/detail/handles.hpp"
#include "pbufkit/detail/system_failure.hpp"
#include "pbufkit/netif/host_network.hpp"
#include "pbufkit/netif/interface.hpp"

namespace pbufkit::netif {
namespace {

constexpr std::size_t max_vectors = 1024;  // What readv and writev take.
/// A read that is too short loses the rest of the frame in silence, so there is room for any that can come.
constexpr std::size_t scratch_size = 65536 + wire::EthernetHeader::max_size;

[[noreturn]] void fail_to_attach(const std::string& name) {
    const int number = errno;
    std::string remedy = "Choose another name: this one is not valid, or is no single-queue TAP device";
    if (number == EBUSY) remedy = "Stop the program that has it open, or choose another name";
    if (number == ENOENT || number == ENODEV) {
        remedy = "Run 'modprobe tun', or give the container /dev/net/tun";
    }
    if (number == EACCES) remedy = "Run with sudo, or allow the device with 'sudo chmod 666 /dev/net/tun'";
    if (number == EPERM) {
        remedy =
            "Run with sudo, or have it made for you: sudo ip tuntap add " + name + " mode tap user $USER";
    }
    throw Failure("cannot open TAP device " + name + ": " + detail::describe_errno(number), remedy);
}

/// What the kernel sends on a TAP device is what we receive. The count is 32 bits wide, and wraps.
std::optional<std::uint32_t> dropped_in_sending(const std::string& name) {
    ifaddrs* list = nullptr;
    if (getifaddrs(&list) != 0) return std::nullopt;
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
    for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_data != nullptr && name == entry->ifa_name) {
            return static_cast<const rtnl_link_stats*>(entry->ifa_data)->tx_dropped;
        }
    }
    return std::nullopt;
}

class Tap final : public Interface {
public:
    explicit Tap(const TapConfig& config) : mtu_(config.mtu) {
        if (config.name.size() >= IFNAMSIZ) {
            throw Failure("the TAP name " + config.name + " is too long", "Use 15 characters at most");
        }
        const bool existed = if_nametoindex(config.name.c_str()) != 0;
        device_ = detail::Descriptor(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC));
        ifreq request{};
        request.ifr_flags = IFF_TAP | IFF_NO_PI;
        config.name.copy(request.ifr_name, IFNAMSIZ - 1);
        if (device_.get() < 0 || ioctl(device_.get(), TUNSETIFF, &request) != 0) fail_to_attach(config.name);
        name_ = request.ifr_name;
        // On a persistent device, offloads outlive the program that turned them on.
        if (ioctl(device_.get(), TUNSETOFFLOAD, 0) != 0) fail_to_attach(name_);
        if (!existed || config.configure_existing) {
            configure_interface(name_, config.mtu, config.host_address, config.host_prefix,
                                config.keeps_ipv6);
        }
        dropped_before_ = dropped_in_sending(name_).value_or(0);
    }

    [[nodiscard]] const std::string& name() const override { return name_; }
    [[nodiscard]] int descriptor() const override { return device_.get(); }
    [[nodiscard]] bool shows_offloads() const override { return false; }
    [[nodiscard]] std::uint64_t missed() const override {
        return dropped_in_sending(name_).value_or(dropped_before_) - dropped_before_;
    }

    std::optional<Frame> read(Store& store, bool whole) override {
        const std::size_t wanted =
            detail::divide_up(mtu_ + wire::EthernetHeader::max_size, store.buffer_size());
        const std::size_t count =
            store.preview_pool(std::span(buffers_).first(std::min(wanted, buffers_.size())));
        const std::size_t room = count * store.buffer_size();
        for (std::size_t i = 0; i < count; ++i) vectors_[i] = {buffers_[i].data(), buffers_[i].size()};
        vectors_[count] = {&scratch_[std::min(room, scratch_size - 1)],
                           scratch_size - std::min(room, scratch_size - 1)};

        const ssize_t result = readv(device_.get(), vectors_.data(), static_cast<int>(count + 1));
        if (result < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
        if (result < 0) {
            throw Failure("TAP device " + name_ + " has been deleted", "Start again, and leave it in place");
        }
        const auto length = static_cast<std::size_t>(result);
        if (count != 0 && length <= store.buffer_size()) {
            return Frame{buffers_[0].first(length), length, false, true};
        }
        const bool in_place = length <= room;
        return Frame{gather(count, in_place && !whole ? std::min(length, max_headers_size) : length), length,
                     false, in_place};
    }

    bool write(const Packet& frame) noexcept override {
        std::size_t count = 0;
        for (const Bytes segment : frame) {
            if (count == vectors_.size()) return write_bytes(flatten(frame, flat_));
            vectors_[count++] = {const_cast<std::byte*>(segment.data()), segment.size()};
        }
        if (count == 1) return write_bytes(frame.front());
        return writev(device_.get(), vectors_.data(), static_cast<int>(count)) >= 0;
    }

private:
    /// Puts the start of the frame in front of whatever of it reached the scratch.
    Bytes gather(std::size_t buffers, std::size_t size) {
        std::size_t at = 0;
        for (std::size_t i = 0; i < buffers && at < size; at += buffers_[i++].size()) {
            std::memcpy(&scratch_[at], buffers_[i].data(), std::min(buffers_[i].size(), size - at));
        }
        return Bytes(scratch_).first(size);
    }

    [[nodiscard]] bool write_bytes(Bytes bytes) const {
        return ::write(device_.get(), bytes.data(), bytes.size()) >= 0;
    }

    detail::Descriptor device_;
    std::string name_;
    std::size_t mtu_;
    std::uint32_t dropped_before_ = 0;
    std::array<std::span<std::byte>, max_vectors - 1> buffers_{};
    std::array<iovec, max_vectors> vectors_{};
    std::array<std::byte, scratch_size> scratch_{};
    std::vector<std::byte> flat_;
};

}  // namespace

std::unique_ptr<Interface> open_tap(const TapConfig& config) { return std::make_unique<Tap>(config); }

}  // namespace pbufkit::netif
