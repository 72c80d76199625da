// Each packet's model is a plain vector. An operation that fails must change nothing, and one on a packet
// must never change another, although they share bytes.
#include "pbufkit/pbuf/checksum.hpp"
#include "support/memory.hpp"
#include "support/properties.hpp"

namespace pbufkit::test {
namespace {

struct Modelled {
    Packet packet;
    Bytes bytes;
};

void change_edges(Modelled& it, const RandomStep& step, std::size_t cut) {
    const Bytes fresh = pattern(step[2] % 30U, step[3]);
    if (step[0] % 5 == 0) {
        if (const auto room = it.packet.push(fresh.size())) {
            std::copy(fresh.begin(), fresh.end(), room->begin());
            it.bytes = fresh + it.bytes;
        }
    } else if (step[0] % 5 == 1) {
        if (const auto room = it.packet.extend(fresh.size())) {
            std::copy(fresh.begin(), fresh.end(), room->begin());
            it.bytes = it.bytes + fresh;
        }
    } else if (step[0] % 5 == 2) {
        if (it.packet.pull(cut)) it.bytes = part(it.bytes, cut);
    } else if (step[0] % 5 == 3) {
        RC_ASSERT(static_cast<bool>(it.packet.drop_front(cut)));
        it.bytes = part(it.bytes, cut);
    } else {
        RC_ASSERT(static_cast<bool>(it.packet.truncate(cut)));
        it.bytes.resize(cut);
        if (step[3] % 2 == 0) it.packet.shrink_to_fit();
    }
}

void combine(Modelled& it, Modelled& other, const RandomStep& step, std::size_t cut) {
    const std::size_t length = step[3] % (it.bytes.size() - cut + 1);
    if (step[0] % 5 == 0) {
        if (auto slice = it.packet.slice(cut, length)) {
            other = {std::move(*slice), part(it.bytes, cut, length)};
        }
    } else if (step[0] % 5 == 1) {
        if (auto rest = it.packet.split(cut)) {
            other = {std::move(*rest), part(it.bytes, cut)};
            it.bytes.resize(cut);
        }
    } else if (step[0] % 5 == 2) {
        RC_ASSERT(static_cast<bool>(it.packet.append(std::move(other.packet))));
        it.bytes = it.bytes + std::exchange(other.bytes, {});
    } else if (step[0] % 5 == 3) {
        if (auto copy = it.packet.clone(Place::pool, step[3] % 20U)) other = {std::move(*copy), it.bytes};
    } else if (other.packet.copy_in(length % 7, it.packet, cut, length)) {
        std::copy_n(part(it.bytes, cut).begin(), length, other.bytes.data() + length % 7);
    }
}

void renew(Modelled& it, Store& store, const RandomStep& step) {
    const Bytes fresh = pattern(step[2] % 300U, step[3]);
    if (step[0] % 5 == 0) {
        RC_ASSERT(!it.packet.coalesce() || it.packet.segment_count() <= 1U);
    } else if (step[0] % 5 == 1) {
        RC_ASSERT(!it.packet.unshare() || it.packet.copy_in(0, it.bytes));
    } else if (auto made =
                   store.copy_of(fresh, step[0] % 2 == 0 ? Place::pool : Place::heap, step[3] % 40U)) {
        it = {std::move(*made), fresh};
    }
}

/// Gives where each segment lay after each step, and the counters.
std::vector<std::size_t> follow(const std::vector<RandomStep>& steps, bool watched) {
    const std::size_t alignment = std::size_t{1} << steps.size() % 6;
    Memory memory({.pool_size = 20, .pool_bufsize = 47, .descriptors = 8, .alignment = alignment}, 1500,
                  watched);
    const auto place_of = [&memory](const std::byte* byte) {
        return std::min(detail::offset_from(memory.heap.region().data(), byte),
                        detail::offset_from(memory.store.pool().region().data(), byte));
    };
    std::array<Modelled, 4> all;
    std::vector<std::size_t> trace;
    for (const RandomStep& step : steps) {
        Modelled& it = all[step[1] % 4U];
        const std::size_t cut = step[2] % (it.bytes.size() + 1);
        if (step[0] % 3 == 0) change_edges(it, step, cut);
        if (step[0] % 3 == 1) combine(it, all[(step[1] % 4U + 1 + step[1] / 4U % 3) % 4], step, cut);
        if (step[0] % 3 == 2) renew(it, memory.store, step);
        for (const Modelled& each : all) {
            RC_ASSERT(each.packet.size() == each.bytes.size() && bytes_of(each.packet) == each.bytes);
            RC_ASSERT(Checksum{}.add(each.packet).value() == reference_checksum(each.bytes));
            for (const auto segment : each.packet) trace.push_back(place_of(segment.data()));
        }
        const HeapStats heap = memory.heap.stats();
        const PoolStats pool = memory.store.pool().stats();
        RC_ASSERT(memory.heap.check() && (!watched || memory.tracker.used(Resource::heap) == heap.used));
        trace.insert(trace.end(), {heap.used, heap.failures, pool.used, pool.failures, it.packet.tailroom()});
    }
    return trace;
}

// A store without an observer takes short cuts.
TEST(PacketModel, EveryOperationKeepsEveryPacketRightAndWatchingChangesNothing) {
    for_random_steps([](const std::vector<RandomStep>& steps) {
        const std::vector<std::size_t> watched = follow(steps, true);
        const std::vector<std::size_t> unwatched = follow(steps, false);
        RC_ASSERT(watched == unwatched);
    });
}

}  // namespace
}  // namespace pbufkit::test
