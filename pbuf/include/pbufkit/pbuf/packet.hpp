// A packet is a chain of segments, each a window on a block of bytes.
//
//     Packet -> [ segment ] ---------------------------> [ segment ]
//               | headroom |  data  | tailroom |         |    data    | tailroom |
//                  push <- | -> pull                         truncate <- | -> extend
//
// A packet alone owns its links and windows, and frees itself. The bytes may be shared with slices. Narrowing
// a window is always allowed; writing needs bytes that are writable and not shared. Nothing copies unless its
// name says so.
#pragma once

#include <iterator>
#include <span>

#include "pbufkit/pbuf/detail/segment_store.hpp"

namespace pbufkit {

class Store;
namespace detail {
struct PacketAccess;
}

/// Where a copy goes.
enum class Place : std::uint8_t { heap, pool };

class Packet {
public:
    class Iterator;

    /// No segments. This is also the state after a move.
    Packet() noexcept {}  // NOLINT(modernize-use-equals-default): at -Os that would call memset.
    PBUFKIT_INLINE Packet(Packet&& other) noexcept
        : store_(other.store_),
          size_(std::exchange(other.size_, 0)),
          bytes_(other.bytes_),
          head_(std::exchange(other.head_, nullptr)) {}
    Packet& operator=(Packet&& other) noexcept {
        detail::Segment* old_head = std::exchange(head_, std::exchange(other.head_, nullptr));
        detail::SegmentStore* old_store = std::exchange(store_, other.store_);
        size_ = std::exchange(other.size_, 0);
        bytes_ = other.bytes_;
        if (old_head != nullptr) old_store->release_chain(*old_head);
        return *this;
    }
    PBUFKIT_INLINE ~Packet() {
        if (head_ != nullptr) store_->release_chain(*head_);
    }
    /// Frees every segment.
    void reset() {
        size_ = 0;
        if (head_ != nullptr) store_->release_chain(*std::exchange(head_, nullptr));
    }

    // ---- Looking

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] std::size_t segment_count() const;
    [[nodiscard]] std::size_t headroom() const { return head_ != nullptr ? head_->begin : 0; }
    /// What `extend` could add: 0 if the last segment cannot be written.
    [[nodiscard]] std::size_t tailroom() const;
    /// Whether some bytes are the caller's and only lent. `unshare` such a packet before you keep it.
    [[nodiscard]] bool is_borrowed() const;
    /// What keeping this packet pins.
    [[nodiscard]] Charge charge() const;

    /// The bytes of the first segment.
    [[nodiscard]] PBUFKIT_INLINE std::span<const std::byte> front() const {
        if (head_ == nullptr) return {};
        return {bytes_ + head_->begin, head_->length()};
    }
    /// Whether it has exactly one segment.
    [[nodiscard]] PBUFKIT_INLINE bool is_flat() const {
        return head_ != nullptr && head_->next == detail::no_segment;
    }
    /// Iterating gives each segment's bytes as a `std::span<const std::byte>`.
    [[nodiscard]] Iterator begin() const;
    [[nodiscard]] Iterator end() const;

    // ---- Reading and writing

    Status copy_out(std::size_t offset, std::span<std::byte> to) const;
    /// Points into the packet if the range is in one segment, and otherwise copies it to `scratch`.
    Result<std::span<const std::byte>> contiguous(std::size_t offset, std::size_t length,
                                                  std::span<std::byte> scratch) const;
    Status copy_in(std::size_t offset, std::span<const std::byte> from);
    Status copy_in(std::size_t offset, const Packet& from, std::size_t from_offset, std::size_t length);
    /// Calls `visit` with each segment's bytes, for a driver to fill.
    Status for_each_writable(detail::FunctionRef<void(std::span<std::byte>)> visit);

    // ---- Moving the edges

    /// Widens the first segment into its headroom, and gives the new bytes.
    PBUFKIT_INLINE Result<std::span<std::byte>> push(std::size_t count) {
        detail::Segment* first = head_;
        if (first == nullptr) return Error::no_room;
        if (!first->has_headroom || first->references > 1) [[unlikely]] {
            if (const Error error = store_->why_not_writable_elsewhere(*first); error != Error::none)
                return error;
        }
        if (count > first->begin) return Error::no_room;
        std::byte* start = bytes_ + first->begin - count;
        first->begin = detail::u16(first->begin - count);
        size_ += detail::u32(count);
        return std::span(start, count);
    }

    /// Turns the start of the first segment into headroom. It frees nothing, so `push` can undo it.
    PBUFKIT_INLINE Status pull(std::size_t count) {
        if (head_ == nullptr) return count == 0 ? Error::none : Error::out_of_range;
        detail::Segment& first = *head_;
        if (count > first.length()) [[unlikely]] {
            return Error::out_of_range;
        }
        first.begin = detail::u16(first.begin + count);
        size_ -= detail::u32(count);
        return {};
    }

    /// Like `pull`, but across segments. Those that become empty are released, except the last.
    PBUFKIT_INLINE Status drop_front(std::size_t count) {
        return is_flat() ? pull(count) : drop_segments(count);
    }

    /// Widens the last segment into its tailroom, and gives the new bytes.
    Result<std::span<std::byte>> extend(std::size_t count);
    /// Keeps the first `size` bytes. Segments after them are released, except the first.
    PBUFKIT_INLINE Status truncate(std::size_t size) { return size == size_ ? Status{} : cut_at(size); }
    /// Gives the tailroom of the last segment back to the heap, if it is an unshared heap block.
    void shrink_to_fit();

    // ---- Joining and cutting, without copying

    /// Takes over the segments of `tail`, which must come from the same store.
    Status append(Packet&& tail);
    Status prepend(Packet&& front);
    /// Another packet over a range of the same bytes. It takes a descriptor for each segment it touches.
    Result<Packet> slice(std::size_t offset, std::size_t length, Holder holder = Holder::application,
                         Caller caller = Caller::here()) const;
    /// Keeps the bytes before `offset` and returns the rest. A cut inside a segment takes one descriptor.
    Result<Packet> split(std::size_t offset, Holder holder = Holder::application,
                         Caller caller = Caller::here());

    // ---- Copying

    Result<Packet> clone(Place place, std::size_t headroom = 0, Holder holder = Holder::application,
                         Caller caller = Caller::here()) const;
    /// Moves the bytes into one heap segment, unless they are in one segment already.
    Status coalesce(Holder holder = Holder::application, Caller caller = Caller::here());
    /// Moves the bytes into memory of this packet's own, unless all of them can be written already.
    Status unshare(Place place = Place::heap, Holder holder = Holder::application,
                   Caller caller = Caller::here());

    /// Tells the observer, if there is one, who keeps this packet now.
    void hold(Holder holder, const Flow& flow = detail::unknown_flow) const {
        if (head_ != nullptr && store_->observer() != nullptr) store_->hold_chain(head_, holder, flow);
    }

private:
    friend class Appender;
    friend class Store;
    friend struct detail::PacketAccess;

    struct Position {
        detail::Segment& segment;
        std::size_t offset;
    };

    Packet(detail::SegmentStore* store, detail::Segment* head, std::byte* bytes, std::size_t size)
        : store_(store), size_(detail::u32(size)), bytes_(bytes), head_(head) {}

    void set_head(detail::Segment& head) {
        head_ = &head;
        bytes_ = store_->bytes(head);
    }

    [[nodiscard]] detail::Segment& last() const;
    [[nodiscard]] bool contains(std::size_t offset, std::size_t length) const {
        return offset <= size_ && length <= size_ - offset;
    }
    /// The segment in which the first `size` bytes end, and where in it.
    [[nodiscard]] Position end_of_first(std::size_t size) const;
    /// Calls `visit(segment, skip, count)` for each non-empty part of a range that the packet contains.
    template <class Visit>
    void for_each_part(std::size_t offset, std::size_t length, Visit visit) const {
        for (const detail::Segment* segment = head_; length != 0; segment = store_->after(*segment)) {
            const std::size_t skip = std::min<std::size_t>(offset, segment->length());
            const std::size_t count = std::min(length, segment->length() - skip);
            if (count != 0) visit(*segment, skip, count);
            offset -= skip;
            length -= count;
        }
    }
    [[nodiscard]] Error why_not_writable(std::size_t offset, std::size_t length) const;
    Status begin_segment_at(std::size_t offset, Holder holder, Caller caller);
    detail::Segment* cut_behind(std::size_t size);
    PBUFKIT_SIDE_PATH Status drop_segments(std::size_t count);
    Status cut_at(std::size_t size);
    Status replace_with_copy(Place place, Holder holder, Caller caller);

    detail::SegmentStore* store_ = nullptr;
    // Between the pointers, or a move would load two at once, and stall if they had just been stored.
    std::uint32_t size_ = 0;
    std::byte* bytes_ = nullptr;  // Of the first segment's block, so that a header is quick to reach.
    detail::Segment* head_ = nullptr;
};

class Packet::Iterator {
public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::span<const std::byte>;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = value_type;

    Iterator() = default;

    value_type operator*() const { return store_->window(*segment_); }
    Iterator& operator++() {
        segment_ = store_->after(*segment_);
        return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, {store_, store_->after(*segment_)}); }
    bool operator==(const Iterator& other) const { return segment_ == other.segment_; }

private:
    friend class Packet;
    Iterator(const detail::SegmentStore* store, const detail::Segment* segment)
        : store_(store), segment_(segment) {}

    const detail::SegmentStore* store_ = nullptr;
    const detail::Segment* segment_ = nullptr;
};

inline Packet::Iterator Packet::begin() const { return {store_, head_}; }
inline Packet::Iterator Packet::end() const { return {store_, nullptr}; }

}  // namespace pbufkit
