#include "pbufkit/netif/host_network.hpp"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <cstring>
#include <fstream>

#include "pbufkit/detail/handles.hpp"
#include "pbufkit/detail/system_failure.hpp"

namespace pbufkit::netif {
namespace {

class InterfaceControl {
public:
    explicit InterfaceControl(std::string name)
        : name_(std::move(name)), socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {}

    void set_mtu(std::size_t mtu) {
        ifreq request{};
        request.ifr_mtu = static_cast<int>(mtu);
        call(SIOCSIFMTU, request);
    }

    void set_address(unsigned long which, std::uint32_t value) {
        const sockaddr_in address{AF_INET, 0, {htonl(value)}, {}};
        ifreq request{};
        std::memcpy(&request.ifr_addr, &address, sizeof address);
        call(which, request);
    }

    void bring_up() {
        ifreq request{};
        call(SIOCGIFFLAGS, request);
        request.ifr_flags |= IFF_UP;
        call(SIOCSIFFLAGS, request);
    }

private:
    void call(unsigned long command, ifreq& request) {
        name_.copy(request.ifr_name, IFNAMSIZ - 1);
        if (ioctl(socket_.get(), command, &request) == 0) return;
        throw Failure("cannot configure " + name_ + ": " + detail::describe_errno(),
                      errno == EPERM ? "Run with sudo, or leave out --host-ip" : "Check --host-ip and --mtu");
    }

    std::string name_;
    detail::Descriptor socket_;
};

bool write_setting(const std::string& path, const std::string& value) {
    return static_cast<bool>(std::ofstream(path) << value << std::flush);
}

bool enter_as_pretend_root() {
    const std::string user = "0 " + std::to_string(geteuid()) + " 1";
    const std::string group = "0 " + std::to_string(getegid()) + " 1";
    return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

}  // namespace

void enter_private_network() {
    if (unshare(CLONE_NEWNET) != 0 && !enter_as_pretend_root()) {
        throw Failure("cannot make a private network namespace: " + detail::describe_errno(),
                      "Run with sudo; a container needs CAP_SYS_ADMIN and CAP_NET_ADMIN");
    }
    InterfaceControl("lo").bring_up();
}

void configure_interface(const std::string& name, std::size_t mtu, Ipv4Address address, std::uint8_t prefix,
                         bool keeps_ipv6) {
    // Otherwise the kernel sends IPv6 frames unasked. Where this cannot be set, they are merely counted.
    if (!keeps_ipv6) write_setting("/proc/sys/net/ipv6/conf/" + name + "/disable_ipv6", "1");
    InterfaceControl control(name);
    control.set_mtu(mtu);
    if (address != Ipv4Address{}) {
        control.set_address(SIOCSIFADDR, address.value);
        control.set_address(SIOCSIFNETMASK, prefix >= 32 ? UINT32_MAX : ~(UINT32_MAX >> prefix));
    }
    control.bring_up();
}

/// Through netlink, as no ioctl can skip the second that the search for duplicates takes.
void add_ipv6_address(const std::string& name, const Ipv6Subnet& subnet) {
    struct Request {
        nlmsghdr header;
        ifaddrmsg message;
        rtattr attribute;
        Ipv6Address address;
    };
    struct Reply {
        nlmsghdr header;
        nlmsgerr result;
    };
    const Request request{
        {sizeof(Request), RTM_NEWADDR, NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_REPLACE, 1, 0},
        {AF_INET6, subnet.prefix_length, IFA_F_NODAD, RT_SCOPE_UNIVERSE, if_nametoindex(name.c_str())},
        {sizeof(rtattr) + sizeof(Ipv6Address), IFA_LOCAL},
        subnet.address};
    Reply reply{};
    const detail::Descriptor kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
    const bool is_answered = send(kernel.get(), &request, sizeof request, 0) >= 0 &&
                             recv(kernel.get(), &reply, sizeof reply, 0) >= 0;
    if (const int error = is_answered ? -reply.result.error : errno; error != 0) {
        throw Failure("cannot give " + name + " an IPv6 address: " + detail::describe_errno(error),
                      error == EPERM ? "Run with sudo" : "Turn IPv6 on in the kernel, or give --no-ipv6");
    }
}

}  // namespace pbufkit::netif
