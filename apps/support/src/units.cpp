#include "support/units.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/ether.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>

namespace pbufkit::app {
namespace {

struct Suffix {
    std::string_view text;
    std::uint64_t factor;
};

// Each list starts with the suffixes that `format` writes, largest first.
constexpr std::array<Suffix, 1> counts{{{"", 1}}};
constexpr std::array<Suffix, 9> sizes{{{"", 1},
                                       {"B", 1},
                                       {"KiB", 1U << 10U},
                                       {"MiB", 1U << 20U},
                                       {"GiB", 1U << 30U},
                                       {"K", 1U << 10U},
                                       {"M", 1U << 20U},
                                       {"kB", 1000},
                                       {"MB", 1'000'000}}};
constexpr std::array<Suffix, 6> times{{{"s", 1'000'000'000},
                                       {"ms", 1'000'000},
                                       {"us", 1000},
                                       {"ns", 1},
                                       {"µs", 1000},
                                       {"min", 60'000'000'000}}};
constexpr std::array<Suffix, 4> rates{{{"G", 1'000'000'000}, {"M", 1'000'000}, {"k", 1000}, {"", 1}}};

std::span<const Suffix> suffixes_of(Unit unit) {
    if (unit == Unit::size) return sizes;
    if (unit == Unit::time) return times;
    return unit == Unit::rate ? std::span<const Suffix>(rates) : counts;
}

std::string_view example_of(Unit unit) {
    if (unit == Unit::size) return "a size such as 16000 or 16KiB";
    if (unit == Unit::time) return "a time such as 50us or 2ms";
    return unit == Unit::rate ? "a rate such as 100M (bit/s)" : "a whole number";
}

/// The number at the start of `text`, and what follows it.
std::optional<std::pair<double, std::string_view>> split_number(std::string_view text) {
    double number = 0;
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
    return {{number, {rest, text.end()}}};
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
}

std::optional<std::uint64_t> try_parse(std::string_view text, Unit unit) {
    const auto parts = split_number(text);
    if (!parts) return std::nullopt;
    if (parts->first == 0 && parts->second.empty()) return 0;
    for (const Suffix& suffix : suffixes_of(unit)) {
        if (lower_case(suffix.text) != lower_case(parts->second)) continue;
        const double value = parts->first * static_cast<double>(suffix.factor);
        if (std::abs(value - std::round(value)) > 1e-3) return std::nullopt;
        return value >= 0x1p63 ? UINT64_MAX : static_cast<std::uint64_t>(std::llround(value));
    }
    return std::nullopt;
}

std::uint64_t parse(std::string_view what, std::string_view text, Unit unit, std::uint64_t least,
                    std::uint64_t most) {
    const std::optional<std::uint64_t> value = try_parse(text, unit);
    if (!value || *value < least || *value > most) {
        throw Failure(
            fmt::format("{} '{}' is {}", what, text, value ? "out of range" : "not understood"),
            fmt::format("Give {}, from {} to {}", example_of(unit), format(least, unit), format(most, unit)));
    }
    return *value;
}

Time parse_time(std::string_view what, std::string_view text, Time most) {
    return as_time(parse(what, text, Unit::time, 0, static_cast<std::uint64_t>(most.count())));
}

double parse_chance(std::string_view what, std::string_view text) {
    const auto parts = split_number(text);
    if (parts && parts->second == "%" && parts->first <= 100) return parts->first / 100;
    if (parts && parts->second.empty() && parts->first <= 1) return parts->first;
    throw Failure(fmt::format("{} '{}' is no chance", what, text), "Give a fraction such as 0.05, or 5%");
}

Subnet parse_subnet(std::string_view what, const std::string& text) {
    const std::size_t slash = text.find('/');
    in_addr address{};
    const std::optional<std::uint64_t> prefix =
        slash == std::string::npos ? 24 : try_parse(text.substr(slash + 1), Unit::count);
    if (inet_pton(AF_INET, text.substr(0, slash).c_str(), &address) != 1 || prefix.value_or(33) > 32 ||
        !Ipv4Address{ntohl(address.s_addr)}.is_unicast()) {
        throw Failure(fmt::format("{} '{}' is not a station's IPv4 address", what, text),
                      "Give one such as 192.0.2.2 or 192.0.2.2/24");
    }
    return {{ntohl(address.s_addr)}, static_cast<std::uint8_t>(*prefix)};
}

Subnet6 parse_subnet6(std::string_view what, const std::string& text) {
    const std::size_t slash = text.find('/');
    Ipv6Address address;
    const std::optional<std::uint64_t> prefix =
        slash == std::string::npos ? 64 : try_parse(text.substr(slash + 1), Unit::count);
    if (inet_pton(AF_INET6, text.substr(0, slash).c_str(), address.octets.data()) != 1 ||
        prefix.value_or(129) > 128 || !address.is_unicast() || address.mapped()) {
        throw Failure(fmt::format("{} '{}' is not a station's IPv6 address", what, text),
                      "Give one such as 2001:db8::2 or 2001:db8::2/64");
    }
    return {address, static_cast<std::uint8_t>(*prefix)};
}

MacAddress parse_mac(std::string_view what, const std::string& text) {
    std::string colons = text;
    std::replace(colons.begin(), colons.end(), '-', ':');
    ether_addr parsed{};
    MacAddress mac = MacAddress::broadcast();
    if (text.size() <= 17 && ether_aton_r(colons.c_str(), &parsed) != nullptr) {
        std::memcpy(mac.octets.data(), &parsed, mac.octets.size());
    }
    if (mac.is_group()) {
        throw Failure(fmt::format("{} '{}' is not a station's hardware address", what, text),
                      "Give one such as 02:00:00:00:00:02, whose first byte is even");
    }
    return mac;
}

std::string format(std::uint64_t value, Unit unit) {
    for (const Suffix& suffix : suffixes_of(unit)) {
        if (value != 0 && value % suffix.factor == 0) {
            return fmt::format("{}{}", value / suffix.factor, suffix.text);
        }
    }
    return "0";
}

std::string approximately(Time time) {
    const double value = seconds(time);
    if (time == Time{}) return "0 s";
    if (value < 0.9995e-3) return fmt::format("{:.3g} us", value * 1e6);
    if (value < 0.9995) return fmt::format("{:.3g} ms", value * 1e3);
    return value < 999.5 ? fmt::format("{:.3g} s", value) : fmt::format("{:.0f} s", value);
}

std::string format(Ipv4Address address) {
    const std::uint32_t value = address.value;
    return fmt::format("{}.{}.{}.{}", value >> 24U, value >> 16U & 0xFFU, value >> 8U & 0xFFU, value & 0xFFU);
}

std::string format(const Ipv6Address& address) {
    if (const std::optional<Ipv4Address> mapped = address.mapped()) return format(*mapped);
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(AF_INET6, address.octets.data(), text.data(), text.size());
}

std::string format(const MacAddress& mac) { return fmt::format("{:02x}", fmt::join(mac.octets, ":")); }

std::string plural(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_quote(std::string_view text) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::strchr("%+,-./:=@_", letter) != nullptr;
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
    std::string quoted = "'";
    for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

}  // namespace pbufkit::app
