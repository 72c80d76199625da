// Below the stack pointer lie the pointers of calls that have returned, and they would hide leaks.
#include "inspect/image/coverage.hpp"
#include "inspect/image/other_heaps.hpp"
#include "inspect/image/survey.hpp"

namespace pbufkit::app::inspect {
namespace {

/// Where the firmware does not name the stack's top: the array that the pointer lies in, or all that lies
/// between the variables around it.
Range area_around(const Firmware& firmware, Address pointer) {
    if (const Variable* array = firmware.variable_at(pointer)) return array->range();
    Range area{0, address_space};
    for (const Variable& variable : firmware.variables()) {
        if (variable.address < pointer) area.begin = variable.range().end;
        if (variable.address > pointer) area.end = std::min<std::uint64_t>(area.end, variable.address);
    }
    return area;
}

}  // namespace

void find_main_stack(Survey& survey) {
    const Address pointer = survey.image.stack_pointer.value_or(0);
    const bool is_in_task = pointer != 0 && survey.zone_at(pointer) != nullptr;
    Range area = main_stack_area(survey.firmware);
    if (area.is_empty() && pointer != 0 && !is_in_task) area = area_around(survey.firmware, pointer);

    const Range heap = c_heap(survey.device);
    survey.add_zone(heap, Claim{Holder::application, "a block from malloc"});
    const std::uint64_t live = area.contains(pointer) ? pointer : area.end;
    if (area.contains(pointer)) survey.runnable_stacks.push_back({pointer, area.end});
    // The room between the variables and the stack is a common place for a heap.
    for (const Range other : ranges_around(pointers_out_of_sections(survey.device))) {
        survey.add_zone({std::max(other.begin, area.begin), std::min(other.end, live)},
                        Claim{Holder::application, "a block of a heap above the variables"});
    }
    if (area.contains(pointer) || is_in_task) {
        if (heap.end == 0 && area.contains(heap.begin)) {
            survey.add_zone({heap.begin, live},
                            Claim{Holder::unknown, "a block from malloc, or the stack below its pointer"});
        }
        survey.add_zone({area.begin, live}, std::nullopt);
    }
    survey.add_zone(area, Claim{Holder::call_stack, "the main stack"});
}

}  // namespace pbufkit::app::inspect
