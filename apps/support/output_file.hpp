#pragma once

#include <string>

namespace pbufkit::app {

/// Through links too, and for files that are not there yet. Devices such as /dev/null may be named twice.
bool is_same_file(const std::string& a, const std::string& b);
/// Throws the `Failure` that writing would, before any work is spent.
void check_writable(const std::string& path);
/// "-" is standard output.
void write_all(const std::string& path, const std::string& text);

}  // namespace pbufkit::app
