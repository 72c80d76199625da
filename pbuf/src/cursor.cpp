#include "pbufkit/pbuf/cursor.hpp"

#include <cstring>

namespace pbufkit {

std::span<const std::byte> Reader::read_some(std::size_t most) {
    while (current_.empty() && remaining_ != 0) current_ = *next_++;
    const std::span<const std::byte> part = current_.first(std::min(most, current_.size()));
    current_ = current_.subspan(part.size());
    remaining_ -= part.size();
    return part;
}

Status Reader::read(std::span<std::byte> to) {
    if (to.size() > remaining_) return Error::out_of_range;
    while (!to.empty()) {
        const std::span<const std::byte> part = read_some(to.size());
        std::memmove(to.data(), part.data(), part.size());
        to = to.subspan(part.size());
    }
    return {};
}

Status Reader::skip(std::size_t count) {
    if (count > remaining_) return Error::out_of_range;
    while (count != 0) count -= read_some(count).size();
    return {};
}

Status Writer::write(std::span<const std::byte> from) {
    const Status written = packet_.copy_in(offset_, from);
    if (written) offset_ += from.size();
    return written;
}

Status Writer::skip(std::size_t count) {
    if (count > remaining()) return Error::out_of_range;
    offset_ += count;
    return {};
}

}  // namespace pbufkit
