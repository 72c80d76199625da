#include "rig/harm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/wording.hpp"

namespace pbufkit::app {
namespace {

/// In bytes. A field that varies, such as a counter, may begin this long before the byte that was seen to.
constexpr std::uint64_t longest_field = 16;

std::string name_in(const MemoryReport& memory, Resource resource) {
    return words_for(memory.of(resource).peak).name;
}

std::vector<LeakedBlocks> leftovers_of(const MemoryReport& memory) {
    std::vector<LeakedBlocks> all = memory.leaks;
    all.insert(all.end(), memory.kept.begin(), memory.kept.end());
    return all;
}

std::vector<LeakedBlocks> further_leaks(const MemoryReport& disturbed, const MemoryReport& rehearsal) {
    std::vector<LeakedBlocks> further;
    for (LeakedBlocks leak : leftovers_of(disturbed)) {
        for (const LeakedBlocks& usual : leftovers_of(rehearsal)) {
            if (usual.resource != leak.resource || usual.holder != leak.holder || usual.site != leak.site)
                continue;
            leak.blocks -= std::min(leak.blocks, usual.blocks);
            leak.amount -= std::min(leak.amount, usual.amount);
        }
        if (leak.blocks != 0) further.push_back(std::move(leak));
    }
    return further;
}

std::optional<Harm> leak_in(const Report& disturbed, const Report& rehearsal) {
    const std::vector<LeakedBlocks> leaks = further_leaks(disturbed.memory, rehearsal.memory);
    if (leaks.empty()) return std::nullopt;
    std::vector<std::string> parts;
    parts.reserve(leaks.size());
    for (const LeakedBlocks& leak : leaks) {
        parts.push_back(fmt::format("{} of {}, {}", plural(leak.blocks, "block"), leak.resource_name,
                                    leak.site.empty() ? fmt::format("taken at frame {}", leak.first_frame)
                                                      : "allocated at " + leak.site));
    }
    return Harm{Harm::Kind::leak, fmt::format("the device leaked {}", fmt::join(parts, ", and ")), leaks};
}

std::optional<Harm> deafness_in(const Report& disturbed, const Report& rehearsal) {
    constexpr std::array services{"accepted connections on TCP port {}", "answered on TCP port {}",
                                  "closed connections on TCP port {}", "answered on UDP port {}",
                                  "answered pings"};
    for (const Answer& usual : rehearsal.last_answers) {
        if (disturbed.last_answers.contains(usual)) continue;
        const char* service = services[static_cast<std::size_t>(usual.kind)];
        return Harm{Harm::Kind::deaf,
                    "the device no longer " + fmt::format(fmt::runtime(service), usual.port)};
    }
    return std::nullopt;
}

/// Null if there is none. An answer that has a counter in it differs the second time, if not the first.
const Difference* first_new_difference(const Report& disturbed, const Report& rehearsal) {
    std::map<std::uint64_t, std::uint64_t> steady_bytes;  // By conversation.
    for (const Difference& usual : rehearsal.differences) {
        const std::uint64_t margin = usual.kind == Difference::Kind::other_bytes ? longest_field : 0;
        std::uint64_t& steady = steady_bytes.try_emplace(usual.opening, UINT64_MAX).first->second;
        steady = std::min(steady, usual.offset - std::min(usual.offset, margin));
    }
    const Difference* first = nullptr;
    for (const Difference& each : disturbed.differences) {
        const auto steady = steady_bytes.find(each.opening);
        const bool is_new = steady == steady_bytes.end() || each.offset < steady->second;
        if (is_new && (first == nullptr || each.frame < first->frame)) first = &each;
    }
    return first;
}

/// Unlike a peer's, a captured frame is not sent again.
std::uint64_t records_dropped(const Report& report) {
    std::uint64_t total = 0;
    for (const auto& [reason, count] : report.frames.dropped) total += count;
    return total;
}

/// Once a request has been dropped, later answers may rightly be others. Among pipelined requests, a dropped
/// one cannot be told from a hole.
std::optional<Harm> wrong_answer_in(const Report& disturbed, const Report& rehearsal) {
    const Difference* first = first_new_difference(disturbed, rehearsal);
    if (first == nullptr || first->kind != Difference::Kind::other_bytes || first->is_pipelined ||
        records_dropped(disturbed) > records_dropped(rehearsal))
        return std::nullopt;
    return Harm{Harm::Kind::wrong_bytes, fmt::format("the answer in {}, from frame {}, was wrong at byte {}",
                                                     describe(first->flow), first->opening, first->offset)};
}

std::optional<Harm> wrong_bytes_in(const Report& disturbed, const Report& rehearsal) {
    if (!disturbed.traffic || !rehearsal.traffic) return wrong_answer_in(disturbed, rehearsal);
    if (disturbed.traffic->wrong_bytes == 0 || rehearsal.traffic->wrong_bytes != 0) return std::nullopt;
    return Harm{Harm::Kind::wrong_bytes,
                "the clients got " + plural(disturbed.traffic->wrong_bytes, "wrong byte")};
}

}  // namespace

std::vector<Harm> harm_done(const Report& disturbed, const Report& rehearsal) {
    if (const std::optional<Crash>& crash = disturbed.crash) {
        return {{.kind = crash->is_hang ? Harm::Kind::hang : Harm::Kind::crash,
                 .what = misconduct_in(disturbed).value_or(Doubt{}).reason,
                 .crash = crash}};
    }
    std::vector<Harm> harms;
    for (const auto find : {leak_in, deafness_in, wrong_bytes_in}) {
        if (std::optional<Harm> harm = find(disturbed, rehearsal)) harms.push_back(std::move(*harm));
    }
    return harms;
}

std::string describe(const AllocationSite& site, const MemoryReport& memory) {
    if (site.line != 0) return fmt::format("{}:{}", site.file, site.line);
    const std::string resource = name_in(memory, site.resource);
    if (!site.file.empty()) return fmt::format("{} in {}", resource, site.file);
    return site.holder ? fmt::format("{} for {}", resource, name(*site.holder)) : resource;
}

}  // namespace pbufkit::app
