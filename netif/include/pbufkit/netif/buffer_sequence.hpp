// A packet's segments as Boost.Asio's buffer sequences. This is the only installed header that needs Boost.
#pragma once

#include <utility>  // Boost 1.74's Asio uses std::exchange without including it.

#include <boost/asio/buffer.hpp>

#include "pbufkit/pbuf/packet.hpp"

namespace pbufkit {
namespace detail {

template <class Buffer>
class SegmentBuffers {
public:
    using value_type = Buffer;

    /// Asio demands that it go backwards too, which walks the chain again.
    class const_iterator {
    public:
        using iterator_category = std::bidirectional_iterator_tag;
        using value_type = Buffer;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = value_type;

        const_iterator() = default;
        const_iterator(Packet::Iterator first, Packet::Iterator at) : first_(first), at_(at) {}

        value_type operator*() const { return {const_cast<std::byte*>((*at_).data()), (*at_).size()}; }
        const_iterator& operator++() { return *this = {first_, std::next(at_)}; }
        const_iterator& operator--() {
            return *this = {first_, std::next(first_, std::distance(first_, at_) - 1)};
        }
        const_iterator operator++(int) { return std::exchange(*this, std::next(*this)); }
        const_iterator operator--(int) { return std::exchange(*this, std::prev(*this)); }
        bool operator==(const const_iterator& other) const { return at_ == other.at_; }

    private:
        Packet::Iterator first_;
        Packet::Iterator at_;
    };

    [[nodiscard]] const_iterator begin() const { return {first_, first_}; }
    [[nodiscard]] const_iterator end() const { return {first_, end_}; }

protected:
    SegmentBuffers() = default;
    explicit SegmentBuffers(const Packet& packet) : first_(packet.begin()), end_(packet.end()) {}

private:
    Packet::Iterator first_;
    Packet::Iterator end_;
};

}  // namespace detail

/// A ConstBufferSequence, to write from. The packet must outlive the operation. Asio's `write_some` takes
/// only the first 64 buffers and its `write` makes several calls, so where one call is one frame, `coalesce`
/// longer chains first.
class BufferSequence : public detail::SegmentBuffers<boost::asio::const_buffer> {
public:
    explicit BufferSequence(const Packet& packet) : SegmentBuffers(packet) {}
    explicit BufferSequence(Packet&&) = delete;
};

/// A MutableBufferSequence, to read into. Leave the packet alone until the operation ends, and then
/// `truncate` it to what was read. One `read_some` or `receive` fills 64 segments at most.
class MutableBufferSequence : public detail::SegmentBuffers<boost::asio::mutable_buffer> {
public:
    MutableBufferSequence() = default;

    /// Fails as `shared` or `read_only` unless all the packet's bytes can be written.
    static Result<MutableBufferSequence> of(Packet& packet) {
        const Status writable = packet.for_each_writable([](std::span<std::byte> /*bytes*/) {});
        if (!writable) return writable.error();
        return MutableBufferSequence(packet);
    }

private:
    explicit MutableBufferSequence(const Packet& packet) : SegmentBuffers(packet) {}
};

}  // namespace pbufkit
