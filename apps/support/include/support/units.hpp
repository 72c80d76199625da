// Quantities as users type and read them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pbufkit/stack/address.hpp"
#include "pbufkit/stack/time.hpp"
#include "support/failure.hpp"

namespace pbufkit::app {

/// Times count nanoseconds, rates bits a second.
enum class Unit : std::uint8_t { count, size, time, rate };

std::optional<std::uint64_t> try_parse(std::string_view text, Unit unit);
/// `what` names the flag in the message of the `Failure`.
std::uint64_t parse(std::string_view what, std::string_view text, Unit unit, std::uint64_t least,
                    std::uint64_t most);
Time parse_time(std::string_view what, std::string_view text, Time most);
/// "0.05" or "5%".
double parse_chance(std::string_view what, std::string_view text);

struct Subnet {
    Ipv4Address address;
    std::uint8_t prefix = 24;
};

struct Subnet6 {
    Ipv6Address address;
    std::uint8_t prefix = 64;
};

Subnet parse_subnet(std::string_view what, const std::string& text);
Subnet6 parse_subnet6(std::string_view what, const std::string& text);
MacAddress parse_mac(std::string_view what, const std::string& text);

/// Exact, and in a form that `parse` reads.
std::string format(std::uint64_t value, Unit unit);
/// Three digits and a unit, for reading.
std::string approximately(Time time);
std::string format(Ipv4Address address);
/// A mapping comes out as its IPv4 address.
std::string format(const Ipv6Address& address);
std::string format(const MacAddress& mac);
/// "1 frame", "2 frames".
std::string plural(std::uint64_t count, std::string_view noun);
std::string lower_case(std::string_view text);
/// As one word of a shell command.
std::string shell_quote(std::string_view text);

inline double seconds(Time time) { return std::chrono::duration<double>(time).count(); }
constexpr std::uint64_t count_of(Time time) { return static_cast<std::uint64_t>(time.count()); }
inline Time as_time(std::uint64_t nanoseconds) { return Time{static_cast<Time::rep>(nanoseconds)}; }

}  // namespace pbufkit::app
