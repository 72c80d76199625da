// The data that page/run.js reads. Blocks and events are rows of numbers in one string, with zeros left out,
// which takes a fifth of the room that objects would.
#include <fmt/format.h>

#include <unordered_map>

#include "analysis/fate.hpp"
#include "analysis/sections.hpp"
#include "analysis/wording.hpp"
#include "render/json.hpp"

namespace pbufkit::app {
namespace {

/// It leaves room for the script and the tables, in a page of 5 MB.
constexpr std::size_t most_figure_bytes = 4'400'000;

template <class... Numbers>
void add_row(std::string& rows, Numbers... numbers) {
    for (const std::int64_t number : {static_cast<std::int64_t>(numbers)...}) {
        if (number != 0) rows += fmt::format_int(number).c_str();
        rows += ',';
    }
    rows.back() = ';';
}

class HistoryWriter {
public:
    HistoryWriter(const History& history, std::size_t resources) : history_(history), resources_(resources) {}

    void write(Json& figure) {
        figure["lives"] = lives();
        write_overview(figure);
        std::size_t size = dump(figure).size();
        Json excerpts = Json::array();
        for (const Excerpt& excerpt : history_.excerpts()) {
            const std::size_t flows_before = flows_.size();
            Json json = json_of(excerpt);
            size += dump(json).size();
            if (size + flow_bytes_ > most_figure_bytes) {
                flows_.resize(flows_before);
                break;
            }
            excerpts.push_back(std::move(json));
        }
        if (history_.has_every_excerpt() && excerpts.size() == history_.excerpts().size()) {
            figure["stills"] = figure["intervals"] = Json::array();
        }
        figure["excerpts"] = std::move(excerpts);
        figure["flows"] = flows_;
    }

private:
    std::size_t number_of(const Flow& flow) {
        const auto [entry, is_new] = flow_numbers_.emplace(flow, flows_.size());
        if (is_new) flow_bytes_ += flows_.emplace_back(describe(flow)).size() + 3;
        return entry->second;
    }

    template <class... More>
    void add_block(std::string& rows, const TrackedBlock& block, Time now, More... more) {
        add_row(rows, block.id.resource, block.id.index, block.amount, block.holder, number_of(block.flow),
                block.origin, (now - block.allocated_at).count(), more...);
    }

    std::string rows_of(const std::vector<TrackedBlock>& blocks, Time now) {
        std::string rows;
        for (const TrackedBlock& block : blocks) add_block(rows, block, now);
        return rows;
    }

    std::string lives() {
        std::string rows;
        for (std::size_t i = 0; i < resources_; ++i) {
            for (const Life& life : history_.longest_lives(static_cast<Resource>(i))) {
                add_block(rows, life.block, history_.duration(), life.length.count(), life.was_released);
            }
        }
        return rows;
    }

    /// Times count from the event before, and frames from the last arrival.
    Json json_of(const Excerpt& excerpt) {
        std::string events;
        Time time = excerpt.begin;
        std::uint64_t frame = excerpt.frame;
        for (const Event& event : excerpt.events) {
            add_row(events, event.kind, (event.time - time).count(), event.frame - frame, event.resource,
                    event.index, event.amount, event.holder, number_of(event.flow));
            time = event.time;
            if (event.kind == Event::Kind::arrival) frame = event.frame;
        }
        return {{"first", excerpt.first},
                {"begin", excerpt.begin.count()},
                {"end", excerpt.end.count()},
                {"frame", excerpt.frame},
                {"blocks", rows_of(excerpt.blocks, excerpt.begin)},
                {"events", events}};
    }

    void write_overview(Json& figure) {
        Json stills = Json::array();
        Json intervals = Json::array();
        std::unordered_map<const Still*, std::int64_t> numbers{{nullptr, -1}};
        for (Overview::Interval interval : history_.overview().intervals()) {
            interval.resize(resources_);
            Json& json = intervals.emplace_back();
            for (const Overview::Fullest& fullest : interval) {
                const Still* still = fullest.still.get();
                if (numbers.emplace(still, stills.size()).second) {
                    stills.push_back({{"time", still->time.count()},
                                      {"frame", still->frame},
                                      {"grouped", still->grouped},
                                      {"blocks", rows_of(still->blocks, still->time)}});
                }
                json["stills"].push_back(numbers[still]);
                json["failures"].push_back(fullest.failures);
            }
        }
        figure["intervalLength"] = history_.overview().interval_length().count();
        figure["intervals"] = std::move(intervals);
        figure["stills"] = std::move(stills);
    }

    const History& history_;
    std::size_t resources_;
    std::vector<std::string> flows_{""};
    std::unordered_map<Flow, std::size_t, FlowHash> flow_numbers_{{Flow{}, 0}};
    std::size_t flow_bytes_ = 0;
};

void add_names(Json& figure, const MemoryReport& memory) {
    for (const Usage& usage : memory.usage) {
        const ResourceWords& words = words_for(usage.peak);
        figure["resources"].push_back({{"name", words.name},
                                       {"phrase", words.phrase},
                                       {"unit", words.unit},
                                       {"capacity", usage.peak.capacity},
                                       {"peak", usage.peak.used},
                                       {"failures", usage.failures}});
    }
    for (std::size_t i = 0; i < detail::holder_count; ++i) {
        figure["holders"].push_back(
            {{"name", name(static_cast<Holder>(i))}, {"meaning", describe(static_cast<Holder>(i))}});
    }
    for (std::uint8_t code = 0; code < Fate::count; ++code) figure["fates"].push_back(describe(Fate{code}));
    figure["shortages"] = {name(Shortage::exhausted), name(Shortage::over_budget), name(Shortage::evicted)};
}

/// The snapshot that the tables show for this landmark, if it is one of the heap.
const Snapshot* heap_snapshot_at(const Landmark& landmark, const MemoryReport& memory) {
    if (landmark.resource != Resource::heap) return nullptr;
    if (landmark.kind == Landmark::Kind::peak) return &memory.of(Resource::heap).peak;
    const std::optional<FirstFailure>& failure = memory.first_failure;
    return failure && failure->snapshot.resource == Resource::heap ? &failure->snapshot : nullptr;
}

Json landmarks_of(const MemoryReport& memory) {
    constexpr std::array kinds{"first failure", "jam", "peak"};
    Json json = Json::array();
    for (const Landmark& each : memory.history->landmarks()) {
        json.push_back({{"kind", kinds[static_cast<std::size_t>(each.kind)]},
                        {"resource", each.resource},
                        {"serial", each.moment},
                        {"time", each.time.count()},
                        {"frame", each.frame}});
        if (const Snapshot* snapshot = heap_snapshot_at(each, memory))
            json.back()["largestHole"] = snapshot->largest_hole;
    }
    return json;
}

/// What failed first, or else whichever of pool and heap came closer to it.
Resource leading_resource(const MemoryReport& memory) {
    if (memory.first_failure) return memory.first_failure->snapshot.resource;
    const Snapshot& pool = memory.of(Resource::pbuf_pool).peak;
    const Snapshot& heap = memory.of(Resource::heap).peak;
    return heap.used * pool.capacity > pool.used * heap.capacity ? Resource::heap : Resource::pbuf_pool;
}

std::string history_figure(const MemoryReport& memory) {
    const Resource first = leading_resource(memory);
    const History& history = *memory.history;
    Json figure{{"kind", "history"},
                {"duration", history.duration().count()},
                {"first", first},
                {"landmarks", landmarks_of(memory)},
                {"heap", nullptr}};
    if (const std::optional<HeapGeometry>& heap = memory.geometry) {
        figure["heap"] = {{"begin", heap->begin},
                          {"end", heap->end},
                          {"header", heap->header},
                          {"isFirstFit", heap->is_first_fit}};
    }
    add_names(figure, memory);
    HistoryWriter(history, memory.usage.size()).write(figure);
    return dump(figure);
}

}  // namespace

void add_history_chart(const MemoryReport& memory, Page& page) {
    if (memory.history)
        page.sections.push_back(
            {.title = "Memory over time", .figure = [&] { return history_figure(memory); }});
}

}  // namespace pbufkit::app
