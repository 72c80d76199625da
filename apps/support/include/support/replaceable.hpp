// Which files an output may replace. `--html *.pcap` puts the first capture in the page's place, and any
// other input can get there in the same way. So an output replaces only what is known to be an earlier
// output.
#pragma once

#include <cstdint>
#include <string>

namespace pbufkit::app {

enum class OutputKind : std::uint8_t { json, csv, html, replies, annotated, recording };

/// Throws a `Failure` if writing there would destroy something that may be the user's own.
void check_replaceable(const std::string& path, OutputKind kind);

}  // namespace pbufkit::app
