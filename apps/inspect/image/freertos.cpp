// FreeRTOS keeps stale pointers in freed memory, below each task's stack pointer and in the slots of its
// queues. Tasks and queues are found by their shape, since every port wraps their handles in its own way.
#include <fmt/format.h>

#include "inspect/image/flows.hpp"
#include "inspect/image/survey.hpp"

namespace pbufkit::app::inspect {
namespace {

/// The heaps set the top bit of an allocated block's size.
constexpr std::uint32_t size_mask = 0x7FFF'FFFF;

std::uint32_t offset_in(const Object& object, const Object& member) {
    return member.address() - object.address();
}

/// Those of heap_2, heap_4 and heap_5, which are in the order of their addresses or of their sizes.
void skip_free_blocks(Survey& survey) {
    Object block = survey.device.variable("xStart")["pxNextFreeBlock"].target();
    for (; block.is_readable() && survey.zone_at(block.address()) == nullptr;
         block = block["pxNextFreeBlock"].target()) {
        const std::uint32_t size = block["xBlockSize"].number();
        if (size == 0 || !survey.image.memory.has(block.address(), size)) break;
        survey.add_zone({block.address(), std::uint64_t{block.address()} + size}, std::nullopt);
    }
}

std::uint64_t end_of_stack(const Survey& survey, const Object& task) {
    const Address start = task["pxStack"].number();
    if (task["pxEndOfStack"]) return std::uint64_t{task["pxEndOfStack"].number()} + word_size;
    const Variable* array = survey.firmware.variable_at(start);
    if (array != nullptr && array->address == start) return std::uint64_t{start} + array->size;
    const Address header = start - 2 * word_size;  // Of a block of the heap: a link and a size.
    const std::uint32_t size = survey.device.number(header + word_size).value_or(0);
    if (size > size_mask) return std::uint64_t{header} + (size & size_mask);
    // The control block is allocated just after the stack.
    return task.address() > start && task.address() - start <= UINT16_MAX ? task.address()
                                                                          : task["pxTopOfStack"].number();
}

void add_task(const Object& task, Survey& survey) {
    const Range stack{task["pxStack"].number(), end_of_stack(survey, task)};
    std::uint64_t top = task["pxTopOfStack"].number();
    if (task.address() == survey.device.variable("pxCurrentTCB").number()) {
        // What it saved is out of date. If its stack pointer is not at hand, all of its stack may be live.
        const Address pointer = survey.image.stack_pointer.value_or(0);
        top = stack.contains(pointer) ? pointer : stack.begin;
    }
    if (top < stack.begin || top > stack.end || !survey.image.memory.missing(stack).empty()) return;
    const Object name = task["pcTaskName"];
    const std::string_view letters = name ? survey.image.memory.bytes(name.address(), name.type().size) : "";
    survey.add_zone({stack.begin, top}, std::nullopt);
    survey.add_zone({top, stack.end},
                    Claim{Holder::call_stack,
                          fmt::format("the stack of task {}", letters.substr(0, letters.find('\0')))});
}

/// A task's two list items both name it as their owner.
void find_tasks(Survey& survey) {
    const Object model = survey.device.at("tskTaskControlBlock", word_size);
    if (!model["xEventListItem"]["pvOwner"]) return;
    const std::uint32_t owner_at = offset_in(model, model["xEventListItem"]["pvOwner"]);
    survey.image.memory.for_each_word([&](Address at, Address owner) {
        if (owner + owner_at != at || survey.zone_at(at) != nullptr) return;
        const Object task = survey.device.at(&model.type(), owner);
        if (task["xStateListItem"]["pvOwner"].number() == owner) add_task(task, survey);
    });
}

bool is_queue(const Object& queue) {
    const std::uint64_t size = std::uint64_t{queue["uxLength"].number()} * queue["uxItemSize"].number();
    const Range storage{queue["pcHead"].number(), queue["pcTail"].number()};
    return storage.begin + size == storage.end && storage.contains(queue["pcWriteTo"].number()) &&
           queue["uxMessagesWaiting"].number() <= queue["uxLength"].number();
}

using Owners = std::map<Address, Claim>;

/// By what each mailbox's handle holds. That is the queue, or a structure that starts with a pointer to it.
Owners owners_of_queues(Survey& survey) {
    Owners owners;
    const auto add = [&](Address handle, const Claim& claim) {
        owners.emplace(handle, claim);
        owners.emplace(survey.device.number(handle).value_or(0), claim);
    };
    add(survey.device.variable("tcpip_mbox").number(), {Holder::mailbox, "tcpip_mbox"});
    for (const auto& [address, block] : survey.allocations) {
        if (!block.is_used || block.pool != "NETCONN") continue;
        const Object netconn = survey.device.at(block.type, address);
        for (const char* mailbox : {"recvmbox", "acceptmbox"}) {
            add(netconn[mailbox].number(),
                {Holder::mailbox, fmt::format("{} of the netconn at {:#010x}", mailbox, address),
                 flow_of_netconn(netconn)});
        }
    }
    for (const Variable& variable : survey.firmware.variables()) {
        if (variable.size == word_size)
            owners.emplace(survey.device.number(variable.address).value_or(0),
                           Claim{Holder::mailbox, variable.name});
    }
    return owners;
}

void add_queue(const Object& queue, const Claim& claim, Survey& survey) {
    const Range storage{queue["pcHead"].number(), queue["pcTail"].number()};
    const std::uint32_t count = queue["uxMessagesWaiting"].number();
    const std::uint64_t waiting = std::uint64_t{count} * queue["uxItemSize"].number();
    // The messages end where the next will be written, and may wrap around.
    const std::uint64_t end = queue["pcWriteTo"].number();
    const std::uint64_t before_end = std::min(waiting, end - storage.begin);
    survey.add_zone({end - before_end, end}, claim);
    survey.add_zone({storage.end - (waiting - before_end), storage.end}, claim);
    survey.add_zone(storage, std::nullopt);
    if (count == queue["uxLength"].number() &&
        (claim.pointed_to_by == "tcpip_mbox" || claim.pointed_to_by == "mbox")) {
        survey.inspection.near_limit.push_back(
            {"TCPIP_MBOX_SIZE", "the tcpip thread's mailbox is full, so that thread may be blocked", count});
    } else if (count == queue["uxLength"].number() &&
               claim.pointed_to_by.find("netconn") != std::string::npos) {
        survey.inspection.warnings.push_back(
            fmt::format("The {} is full. Is its thread reading?", claim.pointed_to_by));
    }
}

void find_queues(Survey& survey) {
    const Object model = survey.device.at("QueueDefinition", word_size);
    if (!model["pcTail"] || !model["pcHead"]) return;
    const std::uint32_t head_at = offset_in(model, model["pcHead"]);
    const std::uint32_t tail_at = offset_in(model, model["pcTail"]);
    const Owners owners = owners_of_queues(survey);
    const Memory& memory = survey.image.memory;
    survey.image.memory.for_each_word([&](Address at, Address head) {
        if (head == 0 || !memory.has(head, 1)) return;
        const Object queue = survey.device.at(&model.type(), at - head_at);
        const Address tail = memory.number(queue.address() + tail_at).value_or(0);
        if (tail <= head || !memory.has(head, tail - head) || survey.zone_at(at) != nullptr ||
            !is_queue(queue))
            return;
        const auto owner = owners.find(queue.address());
        add_queue(queue,
                  owner == owners.end()
                      ? Claim{Holder::mailbox, fmt::format("the queue at {:#010x}", queue.address())}
                      : owner->second,
                  survey);
    });
}

}  // namespace

void find_freertos_objects(Survey& survey) {
    skip_free_blocks(survey);
    find_tasks(survey);
    find_queues(survey);
    const bool has_threads =
        survey.firmware.record("tcpip_msg") != nullptr && survey.firmware.symbol("tcpip_thread");
    if (has_threads && survey.firmware.record("QueueDefinition") == nullptr) {
        survey.inspection.doubts.push_back(
            {"only FreeRTOS's mailboxes can be read, and other kinds keep pointers to what has left them, "
             "which can hide a leak",
             "Look at the blocks that your RTOS's memory points to"});
    }
}

}  // namespace pbufkit::app::inspect
