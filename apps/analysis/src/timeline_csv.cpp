#include <fmt/format.h>

#include "analysis/timeline.hpp"
#include "support/units.hpp"

namespace pbufkit::app {
namespace {

/// The pool's holders and then the heap's. Those after `mailbox` are found only on a real device.
template <class Cell>
std::string holder_columns(Cell cell) {
    std::string columns;
    for (const bool of_pool : {true, false}) {
        for (std::size_t holder = 0; holder <= static_cast<std::size_t>(Holder::mailbox); ++holder)
            columns += fmt::format(",{}", cell(of_pool, holder));
    }
    return columns;
}

}  // namespace

std::string to_csv(const Timeline& timeline) {
    std::string csv = "time,frame,pool_used,heap_used,failures";
    csv += holder_columns([](bool of_pool, std::size_t holder) {
        return fmt::format("{}_{}", of_pool ? "pool" : "heap", name(static_cast<Holder>(holder)));
    });
    Time time{};
    for (const Timeline::Sample& sample : timeline.samples()) {
        csv += fmt::format("\n{:.6f},{},{},{},{}", seconds(std::exchange(time, time + timeline.interval())),
                           sample.frame, sample.pool.used, sample.heap.used, sample.failures);
        csv += holder_columns([&](bool of_pool, std::size_t holder) {
            return (of_pool ? sample.pool : sample.heap).by_holder[holder];
        });
    }
    return csv + '\n';
}

}  // namespace pbufkit::app
