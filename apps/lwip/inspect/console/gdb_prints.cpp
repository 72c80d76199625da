// GDB prints a structure as {name = value, ...}, on one line or on many.
#include <fmt/format.h>

#include <charconv>

#include "inspect/console/statistics.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace pbufkit::app::inspect {
namespace {

constexpr std::string_view stats_symbol = "memp_stats_";
constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz0123456789_";
constexpr std::size_t deepest_nesting = 16;

std::optional<std::uint64_t> number_at(std::string_view text) {
    const bool is_hexadecimal = text.starts_with("0x");
    std::uint64_t value = 0;
    const auto result = std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), text.data() + text.size(),
                                        value, is_hexadecimal ? 16 : 10);
    return result.ec == std::errc{} ? std::optional(value) : std::nullopt;
}

/// The name that follows `marker`; empty if there is none.
std::string_view name_after(std::string_view text, std::string_view marker) {
    const std::size_t at = text.find(marker);
    if (at == std::string_view::npos) return {};
    text.remove_prefix(at + marker.size());
    return text.substr(0, text.find_first_not_of(name_letters));
}

class PrintReader {
public:
    explicit PrintReader(Statistics& statistics) : statistics_(statistics) {}

    void read(std::string_view line) {
        if (line.find("lwip_stats") != std::string_view::npos ||
            line.find("memp") != std::string_view::npos || line.find("gdb") != std::string_view::npos) {
            if (line.find_first_of("={}<") == std::string_view::npos) return start_command(line);
        }
        for (std::size_t end = 0; end != std::string_view::npos; line.remove_prefix(end + 1)) {
            end = line.find_first_of("{},");
            read_item(line.substr(0, end), end == std::string_view::npos ? ',' : line[end]);
        }
    }

private:
    struct Structure {
        std::string member;  // Of the structure around it.
        Usage usage{};
        std::vector<Usage> elements{};
    };

    void start_command(std::string_view line) {
        open_.clear();
        const std::string_view index = name_after(line, "memp[");
        const std::optional<std::uint64_t> position = number_at(index);
        subject_ = name_after(line, stats_symbol);
        if (!index.empty()) subject_ = position ? pool_at(*position) : std::string(index);
        if (subject_.empty()) subject_ = name_after(line, "lwip_stats.");
        if (subject_.empty()) subject_ = name_after(line, "memp_");
    }

    [[nodiscard]] std::string pool_at(std::uint64_t position) const {
        return position < pools_.size() ? pools_[position] : fmt::format("memp[{}]", position);
    }

    void read_item(std::string_view item, char end) {
        const std::size_t equals = item.rfind(" = ");
        const std::vector<std::string_view> words = split(item.substr(0, equals), " \t");
        const std::string_view member = equals == std::string_view::npos || words.empty() ? "" : words.back();
        if (end == '{') return open(member);
        if (open_.empty()) return;
        if (open_.back().member == "memp") {
            if (const std::string_view pool = name_after(item, stats_symbol); !pool.empty())
                pools_.emplace_back(pool);
        }
        if (!member.empty()) read_member(member, item.substr(equals + 3));
        if (end == '}') close();
    }

    void open(std::string_view member) {
        if (member.starts_with('$') || open_.size() == deepest_nesting) open_.clear();
        open_.push_back({member.starts_with('$') ? std::exchange(subject_, "") : std::string(member)});
        if (open_.back().member == "memp") pools_.clear();
    }

    void read_member(std::string_view member, std::string_view value) {
        Structure& structure = open_.back();
        const std::uint64_t number = number_at(value).value_or(0);
        if (const auto counter = counter_named(member)) structure.usage.*counter = number_at(value);
        if (const std::vector<std::string_view> parts = split(value, "\"");
            member == "name" && parts.size() > 1) {
            structure.usage.pool = pool_described_as(parts[1]);
        }
        if (member == "recv" && structure.member == "tcp") statistics_.tcp_received = number;
        if (member == "recv" && structure.member == "udp") statistics_.udp_received = number;
        if (member == "illegal") statistics_.illegal_frees = std::max(statistics_.illegal_frees, number);
        if (member == "memerr" && structure.member.ends_with("_frag"))
            statistics_.reassembly_failures += number;
        if (member == "err" && structure.member == "mbox") statistics_.mailbox_failures = number;
    }

    void close() {
        Structure structure = std::move(open_.back());
        open_.pop_back();
        if (structure.member == "memp") add_elements(structure.elements);
        if (!structure.usage.capacity) return;
        if (!open_.empty() && open_.back().member == "memp")
            return open_.back().elements.push_back(structure.usage);
        if (structure.usage.pool.empty()) {
            structure.usage.pool = structure.member.empty() ? "UNNAMED" : pool_described_as(structure.member);
        }
        statistics_.start(structure.usage.pool) = structure.usage;
    }

    /// lwIP 1.4 keeps the pools in an array, and often without names. Its last two are always the same.
    void add_elements(std::vector<Usage>& elements) {
        for (std::size_t index = 0; index < elements.size(); ++index) {
            Usage& usage = elements[index];
            if (usage.pool.empty() && index + 2 >= elements.size()) {
                usage.pool = index + 1 == elements.size() ? memp::pbuf_pool.name : memp::pbuf.name;
            }
            if (usage.pool.empty()) usage.pool = fmt::format("MEMP[{}]", index);
            statistics_.start(usage.pool) = usage;
        }
    }

    Statistics& statistics_;
    std::vector<Structure> open_;
    std::vector<std::string> pools_;  // By their place in `lwip_stats.memp`.
    std::string subject_;             // What the last command printed.
};

}  // namespace

void read_gdb_prints(const Lines& lines, Statistics& statistics) {
    PrintReader reader(statistics);
    for (const std::string_view line : lines) {
        stop_if_interrupted();
        reader.read(line);
    }
}

}  // namespace pbufkit::app::inspect
