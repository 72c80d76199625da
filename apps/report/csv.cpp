#include <fmt/format.h>

#include "report/data.hpp"
#include "report/page.hpp"
#include "report/utf8.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {
namespace {

/// The user's text, quoted. A spreadsheet takes a leading apostrophe to mean "this is no formula".
std::string text_cell(std::string_view text) {
    const std::string safe = valid_utf8(printable(text));
    std::string cell = safe.find_first_of("=+-@") == 0 ? "\"'" : "\"";
    for (const char letter : safe) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

template <class T>
std::string optional_cell(const std::optional<T>& value) {
    return value ? std::to_string(*value) : "";
}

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

std::string to_csv(const Report& report) {
    const Timeline& timeline = report.memory.timeline.value();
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

std::string to_csv(const SweepReport& sweep) {
    std::string csv;
    for (const Axis& axis : sweep.axes) csv += axis.name + ',';
    csv += "lost,failures,pool_peak,heap_peak,fragmentation,worst_search,ram,goodput,unsent,verdict\n";
    for (const SweepPoint& point : sweep.points) {
        for (std::size_t i = 0; i < sweep.axes.size(); ++i) {
            const Axis& axis = sweep.axes[i];
            csv += (axis.numbers.empty() ? sweep.value(point, i)
                                         : std::to_string(axis.numbers[point.place[i]])) +
                   ',';
        }
        csv += fmt::format("{},{},{},{},{:.3f},{},{},{},{},{}\n", point.lost, point.failures, point.pool_peak,
                           point.heap.peak, point.fragmentation, point.heap.longest_search, point.ram,
                           point.goodput ? fmt::format("{:.0f}", *point.goodput) : "", point.unsent,
                           name(point.verdict.kind));
    }
    return csv;
}

std::string to_csv(const HeapReport& report) {
    std::string csv = "line,operation,id,size,offset,used\n";
    for (const HeapStep& step : report.steps) {
        csv += fmt::format("{},{},{},{},{},{}\n", step.line, name(step.operation), text_cell(step.id),
                           step.operation == Operation::free ? "" : std::to_string(step.size),
                           optional_cell(step.offset), step.used);
    }
    return csv;
}

std::string to_csv(const lwip::Options& options) {
    std::string csv = "option,value,origin,certain\n";
    for (const lwip::Option& option : options.all) {
        csv += fmt::format("{},{},{},{}\n", option.name, optional_cell(option.value),
                           text_cell(option.origin), option.certain);
    }
    return csv;
}

std::string to_csv(const inspect::Inspection& inspection) {
    if (inspection.blocks) {
        std::string csv = "address,size,pool,holder,pointed_to_by,flow\n";
        for (const inspect::HeldBlock& block : *inspection.blocks) {
            csv += fmt::format("{:#010x},{},{},{},{},{}\n", block.address, block.size, text_cell(block.pool),
                               name(block.holder), text_cell(block.pointed_to_by),
                               block.flow == Flow{} ? "" : describe(block.flow));
        }
        return csv;
    }
    std::string csv = "pool,capacity,used,peak,failures\n";
    for (const inspect::Usage& usage : inspection.usage) {
        csv +=
            fmt::format("{},{},{},{},{}\n", text_cell(usage.pool), optional_cell(usage.capacity),
                        optional_cell(usage.used), optional_cell(usage.peak), optional_cell(usage.failures));
    }
    return csv;
}

}  // namespace pbufkit::app
