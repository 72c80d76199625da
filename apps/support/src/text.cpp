#include "support/text.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "pbufkit/detail/handles.hpp"
#include "support/units.hpp"

namespace pbufkit::app {
namespace {

/// Stops once it has more than `limit` bytes.
std::string read_past(const std::string& path, std::size_t limit) {
    const detail::File file(path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re"));
    std::string bytes;
    std::array<char, 65536> chunk{};
    while (file && bytes.size() <= limit && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
        bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    }
    if (!file || std::ferror(file.get()) != 0) {
        throw Failure("cannot read " + path + ": " + detail::describe_errno(),
                      "Name a file that you may read");
    }
    return bytes;
}

void check_size(const std::string& path, std::uintmax_t size, std::size_t limit) {
    if (size <= limit) return;
    throw Failure(fmt::format("{} is over the limit of {} MiB", path, limit >> 20U), "Use a shorter file");
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, at);
        parts.push_back(text.substr(at, end - at));
        at = text.find_first_not_of(separators, end);
    }
    return parts;
}

std::string read_file(const std::string& path, std::size_t limit) {
    std::error_code has_no_size;
    if (const std::uintmax_t size = std::filesystem::file_size(path, has_no_size); !has_no_size)
        check_size(path, size, limit);
    std::string bytes = read_past(path, limit);
    check_size(path, bytes.size(), limit);
    return bytes;
}

std::string read_text_file(const std::string& path, std::size_t limit) {
    const std::string text = read_past(path, limit);
    if (text.find('\0') != std::string::npos) {
        throw Failure(path + " is binary or UTF-16, not plain text", "Name a text file, saved as UTF-8");
    }
    check_size(path, text.size(), limit);
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace pbufkit::app
