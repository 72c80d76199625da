#include "file_driver.hpp"

#include <array>

using pbufkit::Packet;
using pbufkit::Time;

FileDriver::FileDriver() {
    constexpr std::uint32_t pcap_magic = 0xA1B2C3D4;
    std::array<std::uint32_t, 6> header{};
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span<std::uint32_t>(header));
    is_sound_ = in_.read(bytes) && header[0] == pcap_magic && out_.write(bytes);
}

std::optional<Time> FileDriver::wait_for_frame() {
    if (!is_sound_ || !in_.read(std::as_writable_bytes(std::span(&arriving_, 1)))) return std::nullopt;
    const Time stamp =
        std::chrono::seconds{arriving_.seconds} + std::chrono::microseconds{arriving_.microseconds};
    if (!start_) start_ = stamp;
    return stamp - *start_;
}

pbufkit::Result<Packet> FileDriver::receive(pbufkit::Stack& stack) {
    pbufkit::Store& store = stack.store();
    const std::size_t length = arriving_.stored_length;
    stack.reclaim((length + store.buffer_size() - 1) / store.buffer_size());
    pbufkit::Result<Packet> frame = store.allocate_pool(length);
    (void)frame->for_each_writable([this](std::span<std::byte> buffer) { is_sound_ &= in_.read(buffer); });

    std::byte dropped{};
    for (std::size_t i = frame->size(); i < length && is_sound_; ++i) is_sound_ = in_.read({&dropped, 1});
    return frame;
}

void FileDriver::transmit(Packet&& frame) {
    RecordHeader header = arriving_;
    header.stored_length = header.length = static_cast<std::uint32_t>(frame.size());
    is_sound_ &= out_.write(std::as_bytes(std::span(&header, 1)));
    for (const std::span<const std::byte> segment : frame) is_sound_ &= out_.write(segment);
}
