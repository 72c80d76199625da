#pragma once

#include <optional>
#include <pbufkit/stack/stack.hpp>

#include "semihosting.hpp"

/// A network driver whose wire is two files: it receives from `in.pcap` and sends to `out.pcap`. They are
/// little-endian pcap with microsecond stamps. To port the firmware, replace this class.
class FileDriver final : public pbufkit::Link {
public:
    FileDriver();

    /// When the next frame arrives, counted from the first; nothing once there are no more.
    std::optional<pbufkit::Time> wait_for_frame();
    /// Moves that frame into pool buffers, or drops it if there are too few.
    pbufkit::Result<pbufkit::Packet> receive(pbufkit::Stack& stack);
    void transmit(pbufkit::Packet&& frame) override;

    [[nodiscard]] bool is_sound() const { return is_sound_; }

private:
    struct RecordHeader {
        std::uint32_t seconds = 0;
        std::uint32_t microseconds = 0;
        std::uint32_t stored_length = 0;
        std::uint32_t length = 0;
    };

    semihosting::File in_{"in.pcap", semihosting::File::Mode::read};
    semihosting::File out_{"out.pcap", semihosting::File::Mode::write};
    RecordHeader arriving_;
    std::optional<pbufkit::Time> start_;
    bool is_sound_ = true;
};
