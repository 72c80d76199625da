#include "support/replaceable.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "pbufkit/netif/capture_reader.hpp"
#include "pbufkit/netif/capture_writer.hpp"
#include "support/failure.hpp"
#include "support/output_file.hpp"
#include "support/units.hpp"

namespace pbufkit::app {
namespace {

std::string start_of(const std::string& path) {
    std::string start(4096, '\0');
    std::ifstream file(path, std::ios::binary);
    file.read(start.data(), static_cast<std::streamsize>(start.size()));
    start.resize(static_cast<std::size_t>(file.gcount()));
    return start;
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool is_report(std::string_view start) {
    constexpr std::array<std::string_view, 8> openings{
        "{\n  \"version\": ",    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
        "time,frame,pool_used,", "line,operation,id,",
        "option,value,origin,",  "address,size,pool,",
        "pool,capacity,used,",   "site,allocations,tried,"};
    const bool is_sweep = contains(start.substr(0, start.find('\n')), ",lost,failures,pool_peak,");
    return is_sweep || std::ranges::any_of(
                           openings, [&](std::string_view opening) { return start.starts_with(opening); });
}

/// Text in report.json is meant to make way for --json. Two inputs can have such names too: a compilation
/// database, and a heap script from a spreadsheet.
bool is_named_for(OutputKind kind, const std::string& path, const std::string& start) {
    if (start.empty() || start.find('\0') != std::string::npos) return false;
    const std::string ending = lower_case(std::filesystem::path(path).extension().string());
    switch (kind) {
        case OutputKind::json: return ending == ".json" && !contains(start, "\"directory\"");
        case OutputKind::csv: return ending == ".csv" && !contains(lower_case(start), "alloc");
        case OutputKind::html: return ending == ".html" || ending == ".htm";
        default: return false;
    }
}

/// A recording has both sides of a conversation, and the replies of a replay have one.
bool has_one_sender(const std::string& path) {
    constexpr std::size_t address_size = 6;
    const netif::CaptureFile file(path);
    netif::CaptureReader reader(file);
    std::vector<std::byte> first;
    for (netif::Record record; reader.next_or_stop(record);) {
        if (record.bytes.size() < 2 * address_size) return false;
        const auto sender = record.bytes.subspan(address_size, address_size);
        if (first.empty()) first.assign(sender.begin(), sender.end());
        if (!std::ranges::equal(sender, first)) return false;
    }
    return true;
}

bool is_earlier_output(OutputKind kind, const std::string& path) {
    const std::string start = start_of(path);
    const auto bytes = std::as_bytes(std::span(start));
    if (netif::PcapngWriter::wrote(bytes)) return kind == OutputKind::annotated;
    if (netif::CaptureWriter::wrote(bytes)) {
        return kind == OutputKind::recording || (kind == OutputKind::replies && has_one_sender(path));
    }
    return is_report(start) || is_named_for(kind, path, start);
}

}  // namespace

void check_replaceable(const std::string& path, OutputKind kind) {
    if (!would_replace_data(path) || is_earlier_output(kind, path)) return;
    constexpr std::array flags{"--json", "--csv", "--html", "--out", "--annotate", "--record"};
    const std::string flag = flags.at(static_cast<std::size_t>(kind));
    throw Failure(flag + " would overwrite " + path + ", which is not an earlier output of its own",
                  "Name another file after " + flag + ", or delete that one first");
}

}  // namespace pbufkit::app
