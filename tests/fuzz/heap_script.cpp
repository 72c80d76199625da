// The input is one byte that picks the heap, then a script.
#include "rig/heap_script.hpp"

#include "fuzz.hpp"

using namespace pbufkit;
using namespace pbufkit::app;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size == 0) return 0;
    Settings settings;
    settings.heap = static_cast<HeapKind>(data[0] % 4);
    settings.align = 1U << (data[0] / 4U % 6);
    settings.heap_size = data[0] < 128 ? 1600 : 70000;
    try {
        const HeapReport report =
            run_heap_script("script", {reinterpret_cast<const char*>(data) + 1, size - 1}, settings);
        std::size_t used = 0;
        for (const NamedBlock& each : report.layout) used += each.block.used ? each.block.size : 0;
        fuzz::require(used == report.stats.used && report.stats.illegal_frees == 0);
        fuzz::require(render_text(heap_page(report), false).find('\x1b') == std::string::npos);
        fuzz::require(to_json(report).ends_with("}\n") && to_csv(report).ends_with('\n'));
    } catch (const Failure& refusal) {
        fuzz::require(std::string_view(refusal.what()).starts_with("script"));
    }
    return 0;
}
