#include "support/output_file.hpp"

#include <filesystem>

#include "pbufkit/detail/handles.hpp"
#include "support/failure.hpp"

namespace pbufkit::app {

namespace fs = std::filesystem;

bool is_same_file(const std::string& a, const std::string& b) {
    std::error_code ignored;
    if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
    return fs::weakly_canonical(fs::absolute(a), ignored) == fs::weakly_canonical(fs::absolute(b), ignored);
}

void check_writable(const std::string& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) throw detail::write_failure(path, EISDIR);
    const fs::path target = fs::exists(path, ignored) ? fs::path(path) : fs::absolute(path).parent_path();
    if (access(target.c_str(), W_OK) != 0) throw detail::write_failure(path);
}

void write_all(const std::string& path, const std::string& text) {
    const detail::File file(path == "-" ? nullptr : std::fopen(path.c_str(), "we"));
    std::FILE* stream = path == "-" ? stdout : file.get();
    if (stream == nullptr || std::fwrite(text.data(), 1, text.size(), stream) != text.size() ||
        std::fflush(stream) != 0) {
        throw detail::write_failure(path == "-" ? "standard output" : path);
    }
}

}  // namespace pbufkit::app
