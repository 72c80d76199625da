#include <pcap/pcap.h>

#include "pbufkit/detail/handles.hpp"
#include "pbufkit/detail/system_failure.hpp"
#include "pbufkit/netif/interface.hpp"

namespace pbufkit::netif {
namespace {

constexpr int longest_frame = 65536 + 64;  // A host's joined TCP segments are this long.
/// In immediate mode each frame takes a slot of the snap length, so the default would hold only 30 of a
/// burst.
constexpr int ring_size = 64 << 20;

const char* remedy_for(int status) {
    if (status == PCAP_ERROR_PERM_DENIED || status == PCAP_ERROR_PROMISC_PERM_DENIED) return "Run with sudo";
    if (status == PCAP_ERROR_IFACE_NOT_UP) return "Bring it up with 'ip link set NAME up'";
    return "Name an Ethernet interface that 'ip link' lists";
}

class LiveCapture final : public Interface {
public:
    explicit LiveCapture(std::string name) : name_(std::move(name)) {
        std::array<char, PCAP_ERRBUF_SIZE> message{};
        handle_.reset(pcap_create(name_.c_str(), message.data()));
        if (!handle_) fail_to_open(message.data(), PCAP_ERROR);
        pcap* handle = handle_.get();
        pcap_set_snaplen(handle, longest_frame);
        pcap_set_buffer_size(handle, ring_size);
        pcap_set_promisc(handle, 1);  // The stack has a hardware address of its own.
        pcap_set_immediate_mode(handle, 1);
        if (const int status = pcap_activate(handle); status < 0) {
            fail_to_open(status == PCAP_ERROR ? pcap_geterr(handle) : pcap_statustostr(status), status);
        }
        if (pcap_datalink(handle) != DLT_EN10MB) fail_to_open("it is not Ethernet", PCAP_ERROR);
        if (pcap_setdirection(handle, PCAP_D_IN) != 0) fail_to_open(pcap_geterr(handle), PCAP_ERROR);
        if (pcap_setnonblock(handle, 1, message.data()) != 0) fail_to_open(message.data(), PCAP_ERROR);
    }

    [[nodiscard]] const std::string& name() const override { return name_; }
    [[nodiscard]] int descriptor() const override { return pcap_get_selectable_fd(handle_.get()); }
    [[nodiscard]] bool shows_offloads() const override { return true; }

    [[nodiscard]] std::uint64_t missed() const override {
        pcap_stat counts{};
        return pcap_stats(handle_.get(), &counts) == 0 ? counts.ps_drop : 0;
    }

    std::optional<Frame> read(Store& /*store*/, bool /*whole*/) override {
        pcap_pkthdr* header = nullptr;
        const u_char* bytes = nullptr;
        const int result = pcap_next_ex(handle_.get(), &header, &bytes);
        if (result == 0) return std::nullopt;
        if (result < 0) {
            throw Failure("cannot read from " + name_ + ": " + pcap_geterr(handle_.get()),
                          "Start again, and leave the interface in place");
        }
        return Frame{{reinterpret_cast<const std::byte*>(bytes), header->caplen},
                     header->len,
                     header->caplen < header->len};
    }

    bool write(const Packet& frame) noexcept override {
        const Bytes bytes = flatten(frame, flat_);
        return pcap_inject(handle_.get(), bytes.data(), bytes.size()) >= 0;
    }

private:
    [[noreturn]] void fail_to_open(const std::string& cause, int status) const {
        throw Failure("cannot capture on " + name_ + ": " + cause, remedy_for(status));
    }

    std::string name_;
    detail::PcapHandle handle_;
    std::vector<std::byte> flat_;
};

}  // namespace

std::unique_ptr<Interface> open_interface(const std::string& name) {
    return std::make_unique<LiveCapture>(name);
}

}  // namespace pbufkit::netif
