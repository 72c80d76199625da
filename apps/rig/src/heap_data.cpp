#include <fmt/format.h>

#include "render/csv.hpp"
#include "render/json.hpp"
#include "rig/heap_script.hpp"

namespace pbufkit::app {

std::string to_json(const HeapReport& report) {
    Json document = new_document();
    Json steps = Json::array();
    for (const HeapStep& step : report.steps) {
        steps.push_back({{"offset", or_null(step.offset)}, {"used", step.used}});
    }
    document["steps"] = std::move(steps);
    const HeapStats& stats = report.stats;
    document["heap"] = {{"capacity", stats.capacity},
                        {"peak", stats.peak},
                        {"extent", stats.extent},
                        {"failures", stats.failures},
                        {"largest_hole", report.largest_hole},
                        {"worst_search", stats.longest_search}};
    Json blocks = Json::array();
    for (const auto& [block, id] : report.layout) {
        blocks.push_back(
            {{"offset", block.offset}, {"size", block.size}, {"id", block.used ? Json(id) : Json()}});
    }
    document["blocks"] = std::move(blocks);
    add_messages(document, report.warnings, report.error);
    return text_of(document);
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

}  // namespace pbufkit::app
