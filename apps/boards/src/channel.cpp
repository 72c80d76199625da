#include "boards/channel.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <system_error>

namespace pbufkit::app {
namespace {

/// Longer than it takes to wake a process, or two that once slept would never meet awake again.
constexpr std::chrono::microseconds longest_poll{50};
constexpr unsigned most_vain_polls = 9;

Channel::Side opposite(Channel::Side side) {
    return side == Channel::Side::rig ? Channel::Side::board : Channel::Side::rig;
}

}  // namespace

int Channel::make_memory() {
    const int memory = memfd_create("pbufkit-board", MFD_CLOEXEC);
    if (memory < 0 || ftruncate(memory, sizeof(Shared)) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot share memory with the application");
    return memory;
}

Channel::Shared& Channel::map(int memory) {
    void* address = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (address == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
    return *static_cast<Shared*>(address);
}

Channel::Channel(Side side, int memory, int socket)
    : side_(side),
      socket_(socket),
      shared_(map(memory)),
      own_(shared_.boxes[static_cast<std::size_t>(side)]),
      others_(shared_.boxes[static_cast<std::size_t>(opposite(side))]) {}

Channel::~Channel() { munmap(&shared_, sizeof shared_); }

/// With no core to spare, polling only keeps the other side from running. So each poll in vain doubles the
/// number of turns before the next.
bool Channel::poll_for_turn() {
    if (polls_to_skip_ != 0) {
        --polls_to_skip_;
        return false;
    }
    const auto deadline = std::chrono::steady_clock::now() + longest_poll;
    while (!has_turn() && std::chrono::steady_clock::now() < deadline) {
    }
    vain_polls_ = has_turn() ? 0 : std::min(vain_polls_ + 1, most_vain_polls);
    polls_to_skip_ = (1U << vain_polls_) / 4;
    return vain_polls_ == 0;
}

bool Channel::await_turn(detail::FunctionRef<bool()> sleep) {
    if (poll_for_turn()) return true;
    for (own_.is_writer_asleep = true; !has_turn(); own_.is_writer_asleep = true) {
        std::array<char, 64> knocks{};
        if (!sleep() || recv(socket_, knocks.data(), knocks.size(), MSG_DONTWAIT) == 0) break;
    }
    own_.is_writer_asleep = false;
    return has_turn();
}

bool Channel::yield(detail::FunctionRef<bool()> sleep) {
    written_ = 0;
    shared_.turn = opposite(side_);
    if (others_.is_writer_asleep.exchange(false)) send(socket_, "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    return await_turn(sleep);
}

}  // namespace pbufkit::app
