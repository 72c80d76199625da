#pragma once

#include <functional>
#include <vector>

#include "pbufkit/netif/frame.hpp"

namespace pbufkit::detail {

/// Cuts bytes that come in large pieces into the ranges that a reader asks for. Only a range that spans
/// pieces is copied.
class ByteStream {
public:
    /// A piece must stay valid until the next is asked for. An empty one is the end.
    explicit ByteStream(std::function<wire::Bytes()> next_piece) : next_piece_(std::move(next_piece)) {}

    /// It gives fewer only at the end. They are valid until the next call.
    wire::Bytes take(std::size_t size) {
        if (size > left_.size()) return gather(size);
        return std::exchange(left_, left_.last(left_.size() - size)).first(size);
    }
    /// Some of the next bytes, without taking them. There are none only at the end.
    wire::Bytes peek();
    [[nodiscard]] std::uint64_t position() const { return received_ - left_.size(); }

private:
    wire::Bytes gather(std::size_t size);

    std::function<wire::Bytes()> next_piece_;
    wire::Bytes left_;
    std::vector<std::byte> gathered_;
    std::uint64_t received_ = 0;
    bool has_ended_ = false;
};

enum class ReadResult : std::uint8_t { record, end, cut_off };

}  // namespace pbufkit::detail
