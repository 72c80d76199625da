#include "inspect/console/statistics.hpp"

#include <fmt/format.h>

#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace pbufkit::app::inspect {
namespace {

struct Message {
    std::string_view part;  ///< Of the line, which tells it from all others in lwIP 1.4 to 2.2.
    std::string_view meaning;
};

/// Each with the option that it is about.
constexpr auto shortages = std::to_array<Message>({
    {"mem_malloc: could not allocate", memp::heap.option},
    {"could not allocate memory for pbuf copy size", memp::heap.option},
    {"could not allocate memory for header pbuf", memp::heap.option},
    {"(ack) could not allocate pbuf", memp::heap.option},
    {"udp_send: could not allocate header", memp::heap.option},
    {"could not allocate memp_pbuf for", memp::pbuf.option},
    {"could not allocate memory for zero-copy pbuf", memp::pbuf.option},
    {"tcp_create_segment: no memory", memp::tcp_seg.option},
    {"too long queue", "TCP_SND_QUEUELEN"},
    {"queue too long", "TCP_SND_QUEUELEN"},
    {"pool memp_sys_timeout is empty", memp::sys_timeout.option},
    {"reass: overflow condition", "IP_REASS_MAX_PBUFS"},
    {"failed to alloc reassdata struct", memp::reassdata.option},
    {"tcp_listen_input: could not allocate pcb", memp::tcp_pcb.option},
    {"tcp_kill_prio: killing oldest pcb", memp::tcp_pcb.option},
    {"listen backlog exceeded", "TCP_DEFAULT_LISTEN_BACKLOG"},
});

constexpr auto corruptions = std::to_array<Message>({
    {"pbuf_free: p->ref > 0", "A pbuf was freed twice"},
    {"pbuf ref overflow", "A pbuf's reference count overflowed"},
    {"illegal memory: double free", "A heap block was freed twice"},
    {"illegal memory: non-linked", "A heap block was freed twice, or its header was overwritten"},
    {"mem_free: illegal memory", "mem_free was given what is no live heap block"},
    {"mem_free: legal memory", "mem_free was given what is no heap block"},
    {"mem_free: mem->used", "A heap block was freed twice"},
    {"detected mem overflow", "Something wrote past the end of a block"},
    {"detected memp overflow", "Something wrote past the end of a block"},
    {"detected mem underflow", "Something wrote before the start of a block"},
    {"detected memp underflow", "Something wrote before the start of a block"},
    {"memp sanity", "A pool's free list has a cycle, as after freeing an element twice"},
});

const Message* find_in(std::span<const Message> messages, std::string_view line) {
    const auto found = std::ranges::find_if(
        messages, [&](const Message& message) { return line.find(message.part) != std::string_view::npos; });
    return found == messages.end() ? nullptr : &*found;
}

std::string_view text_after(std::string_view line, std::string_view marker) {
    const std::size_t at = line.find(marker);
    if (at == std::string_view::npos) return {};
    return line.substr(0, line.find_last_not_of(" \t") + 1).substr(at + marker.size() - 1);
}

std::string option_in(std::string_view line) {
    const std::string_view rest = text_after(line, "out of memory in pool ");
    if (const std::vector<std::string_view> words = split(rest, " \t"); !words.empty()) {
        const std::string option = option_for(pool_described_as(words.front()));
        return is_option(option) ? option : option_for(pool_described_as(rest.substr(1, 40)));
    }
    const Message* message = find_in(shortages, line);
    return message == nullptr ? "" : std::string(message->meaning);
}

/// From "too long queue 8 (max 8)" or "queue too long 9 (8)".
std::optional<std::uint64_t> queue_limit_in(std::string_view line) {
    const std::vector<std::string_view> words = split(line, " ()");
    return line.find(')') == std::string_view::npos ? std::nullopt : try_parse(words.back(), Unit::count);
}

struct Mentions {
    std::size_t count = 0;
    std::string_view first;
};

}  // namespace

void read_messages(const Lines& lines, Inspection& inspection) {
    std::map<std::string, Mentions> options;
    std::map<std::string_view, std::size_t> faults;
    for (const std::string_view line : lines) {
        stop_if_interrupted();
        if (const Message* fault = find_in(corruptions, line)) ++faults[fault->meaning];
        const std::string option = option_in(line);
        if (!option.empty() && options[option].count++ == 0) options[option].first = line;
    }
    for (const auto& [option, mentions] : options) {
        // lwIP prints this one before it takes over a block in TIME_WAIT, and then does not count a failure.
        const Usage* blocks = inspection.find(memp::tcp_pcb.name);
        if (option == memp::tcp_pcb.option && blocks != nullptr && blocks->failures == 0U &&
            mentions.first.find("memp_malloc") != std::string_view::npos) {
            continue;
        }
        inspection.add_shortage(
            {option, fmt::format("lwIP says so in {}", plural(mentions.count, "message")),
             option == "TCP_SND_QUEUELEN" ? queue_limit_in(mentions.first) : std::nullopt});
    }
    for (const auto& [meaning, count] : faults) {
        inspection.corruption.push_back(
            fmt::format("{}: lwIP says so in {}.", meaning, plural(count, "message")));
    }
}

}  // namespace pbufkit::app::inspect
