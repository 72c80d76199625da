#include "capture/stream.hpp"

#include <algorithm>

namespace pbufkit::app {

wire::Bytes Piece::from(std::uint64_t position) const {
    static constexpr std::array<std::byte, 4096> zeros{};
    if (position - offset < known.size()) return wire::Bytes(known).subspan(position - offset);
    return wire::Bytes(zeros).first(std::min<std::uint64_t>(zeros.size(), end() - position));
}

std::size_t Stream::index_at(std::uint64_t offset) const {
    const std::span<const Piece> kept = std::span(pieces_).subspan(forgotten_);
    const auto found = std::partition_point(kept.begin(), kept.end(),
                                            [&](const Piece& each) { return each.end() <= offset; });
    return forgotten_ + static_cast<std::size_t>(found - kept.begin());
}

const Piece* Stream::piece_at(std::uint64_t offset) const {
    const std::size_t index = index_at(offset);
    return index < pieces_.size() && pieces_[index].offset <= offset ? &pieces_[index] : nullptr;
}

const Pause* Stream::pause_from(std::uint64_t offset) const {
    const auto found = std::partition_point(pauses_.begin(), pauses_.end(),
                                            [&](const Pause& each) { return each.offset < offset; });
    return found == pauses_.end() ? nullptr : &*found;
}

std::optional<std::uint64_t> Stream::mismatch(std::uint64_t offset, wire::Bytes bytes) const {
    for (const Piece* piece = piece_at(offset); piece != nullptr && !bytes.empty();
         piece = piece_at(offset)) {
        const wire::Bytes known =
            wire::Bytes(piece->known).subspan(std::min(offset - piece->offset, piece->known.size()));
        const auto [theirs, ours] = std::mismatch(bytes.begin(), bytes.end(), known.begin(), known.end());
        if (theirs != bytes.end() && ours != known.end())
            return offset + static_cast<std::size_t>(theirs - bytes.begin());
        bytes = bytes.subspan(std::min(piece->end() - offset, bytes.size()));
        offset = piece->end();
    }
    return std::nullopt;
}

void Stream::extend(std::uint64_t count, const Cue& cue) {
    pieces_.push_back({size_, count, cue});
    size_ += count;
    backlog_ += sizeof(Piece);
}

void Stream::split(std::size_t index, std::uint64_t offset) {
    Piece& first = pieces_[index];
    Piece second{offset, first.end() - offset, first.cue};
    second.cue.continues = true;
    first.size -= second.size;
    pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(index + 1), std::move(second));
    backlog_ += sizeof(Piece);
}

void Stream::fill(std::uint64_t offset, wire::Bytes bytes) {
    const std::uint64_t end = offset + bytes.size();
    for (std::size_t index = index_at(offset); index < pieces_.size() && pieces_[index].offset < end;
         ++index) {
        Piece& piece = pieces_[index];
        const std::uint64_t first = piece.offset + piece.known.size();
        const std::uint64_t last = std::min(piece.end(), end);
        if (first < offset && offset < last) {
            split(index, offset);
        } else if (first >= offset && first < last) {
            const wire::Bytes part = bytes.subspan(first - offset, last - first);
            piece.known.insert(piece.known.end(), part.begin(), part.end());
            known_bytes_ += part.size();
            backlog_ += part.size();
        }
    }
}

void Stream::retract() {
    if (pieces_.size() == forgotten_ || pieces_.back().known.size() == pieces_.back().size) return;
    --size_;
    if (--pieces_.back().size != 0) return;
    pieces_.pop_back();
    backlog_ -= sizeof(Piece);
}

void Stream::forget_before(std::uint64_t offset) {
    for (; forgotten_ < pieces_.size() && pieces_[forgotten_].end() <= offset; ++forgotten_) {
        backlog_ -= sizeof(Piece) + std::exchange(pieces_[forgotten_].known, {}).size();
    }
    if (2 * forgotten_ <= pieces_.size()) return;
    pieces_.erase(pieces_.begin(),
                  pieces_.begin() + static_cast<std::ptrdiff_t>(std::exchange(forgotten_, 0)));
    std::erase_if(pauses_, [&](const Pause& each) { return each.offset < offset && each.length != never; });
}

}  // namespace pbufkit::app
