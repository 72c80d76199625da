#include "inspect/image/other_heaps.hpp"
#include "inspect/image/survey.hpp"

namespace pbufkit::app::inspect {

Range c_heap(const Device& device) {
    Range heap;
    for (const Variable& variable : device.firmware.variables()) {
        const Address value =
            variable.size == word_size ? device.memory.number(variable.address).value_or(0) : 0;
        if (value == 0 || value == UINT32_MAX) continue;
        if (variable.name == "__malloc_sbrk_start" || variable.name == "__malloc_sbrk_base")
            heap.begin = value;
        // Each vendor writes its own `_sbrk`, and these are their names for the break.
        if (variable.name.ends_with("heap_end") || variable.name == "heap" || variable.name.ends_with("brk"))
            heap.end = value;
    }
    if (heap.begin == 0) return {};
    return {heap.begin, heap.is_empty() || heap.end - heap.begin > max_image_size ? 0 : heap.end};
}

/// newlib-nano keeps them in the order of their addresses. Each starts with its size and a link to the next.
void skip_free_chunks(Survey& survey) {
    const Memory& memory = survey.image.memory;
    const Variable* head = survey.firmware.variable("__malloc_free_list");
    std::uint64_t end = 1;
    for (Address chunk = head == nullptr ? 0 : memory.number(head->address).value_or(0); chunk >= end;
         chunk = memory.number(chunk + word_size).value_or(0)) {
        const std::uint32_t size = memory.number(chunk).value_or(0);
        if (size < 2 * word_size || !memory.has(chunk, size)) return;
        end = std::uint64_t{chunk} + size;
        survey.add_zone({chunk, end}, std::nullopt);
    }
}

}  // namespace pbufkit::app::inspect
