#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pbufkit::app {

/// The non-empty parts of `text` between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// "-" is standard input. Throws a `Failure` if it cannot be read, or has more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit);

/// A text file's bytes without a UTF-8 byte-order mark; "-" is standard input. Throws a `Failure` if it
/// cannot be read, is not 8-bit text, or has more than `limit` bytes.
std::string read_text_file(const std::string& path, std::size_t limit);

}  // namespace pbufkit::app
