#include "pbufkit/pbuf/search.hpp"

#include <algorithm>
#include <cstring>

#include "pbufkit/pbuf/cursor.hpp"

namespace pbufkit {
namespace {

std::strong_ordering compare_next(Reader& reader, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const std::span<const std::byte> part = reader.read_some(bytes.size());
        if (part.empty()) return std::strong_ordering::less;
        if (const int order = std::memcmp(part.data(), bytes.data(), part.size()); order != 0) {
            return order <=> 0;
        }
        bytes = bytes.subspan(part.size());
    }
    return std::strong_ordering::equal;
}

}  // namespace

std::strong_ordering compare(const Packet& packet, std::size_t offset, std::span<const std::byte> bytes) {
    Reader reader(packet);
    return reader.skip(offset) ? compare_next(reader, bytes) : std::strong_ordering::less;
}

bool equal(const Packet& a, const Packet& b) {
    Reader reader(a);
    return a.size() == b.size() && std::all_of(b.begin(), b.end(), [&](std::span<const std::byte> segment) {
               return std::is_eq(compare_next(reader, segment));
           });
}

std::optional<std::size_t> find(const Packet& packet, std::span<const std::byte> needle, std::size_t from) {
    Reader reader(packet);
    if (!reader.skip(from)) return std::nullopt;
    for (; reader.remaining() >= needle.size(); reader.read_some(1)) {
        Reader candidate = reader;
        if (std::is_eq(compare_next(candidate, needle))) return packet.size() - reader.remaining();
    }
    return std::nullopt;
}

}  // namespace pbufkit
