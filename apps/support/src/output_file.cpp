#include "support/output_file.hpp"

#include <fcntl.h>

#include <filesystem>
#include <random>

#include "pbufkit/detail/handles.hpp"
#include "support/failure.hpp"

namespace pbufkit::app {

namespace fs = std::filesystem;

namespace {

/// /dev/stdout and its like stand for a file that is open already, and must stay that very file.
bool can_be_replaced(const std::string& path) {
    std::error_code ignored;
    const bool is_open_file =
        path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
    return !is_open_file && (!fs::exists(path, ignored) || fs::is_regular_file(path, ignored));
}

/// Also of a link to a file that is not there yet.
fs::path follow_links(fs::path path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    for (int i = 0; i < most_links && fs::is_symlink(path, ignored); ++i) {
        path = path.parent_path() / fs::read_symlink(path, ignored);
    }
    return fs::absolute(path);
}

std::string unfinished_path_for(const std::string& path) {
    if (!would_replace_data(path)) return path;
    const std::string ending = fs::path(path).extension();
    std::error_code ignored;
    for (int number = 1;; ++number) {
        fs::path beside =
            follow_links(path).replace_extension("unfinished-" + std::to_string(number) + ending);
        if (!fs::exists(fs::symlink_status(beside, ignored))) return beside;
    }
}

void write_stream(std::FILE* stream, const std::string& text, const std::string& name) {
    if (stream == nullptr || std::fwrite(text.data(), 1, text.size(), stream) != text.size() ||
        std::fflush(stream) != 0) {
        throw detail::write_failure(name);
    }
}

}  // namespace

bool is_same_file(const std::string& a, const std::string& b) {
    std::error_code ignored;
    if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
    return fs::weakly_canonical(fs::absolute(a), ignored) == fs::weakly_canonical(fs::absolute(b), ignored);
}

bool would_replace_data(const std::string& path) {
    std::error_code ignored;
    return can_be_replaced(path) && fs::exists(path, ignored) && !fs::is_empty(path, ignored);
}

void check_writable(const std::string& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) throw detail::write_failure(path, EISDIR);
    if ((fs::exists(path, ignored) && access(path.c_str(), W_OK) != 0) ||
        (can_be_replaced(path) && access(follow_links(path).parent_path().c_str(), W_OK) != 0)) {
        throw detail::write_failure(path);
    }
}

void write_all(const std::string& path, const std::string& text) {
    if (path == "-") return write_stream(stdout, text, "standard output");
    OutputFile file(path);
    write_stream(detail::File(std::fopen(file.path_to_write().c_str(), "we")).get(), text, path);
    file.commit();
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), target_(follow_links(path_)), unfinished_(unfinished_path_for(path_)) {
    if (!can_be_replaced(path_)) return;
    // Not mkstemp, which ignores the umask.
    const std::string partial =
        fs::path(target_).replace_filename("pbufkit-" + std::to_string(std::random_device()()) + ".partial");
    const detail::Descriptor made(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (made.get() < 0) throw detail::write_failure(path_);
    partial_ = partial;
    std::error_code is_new;
    const fs::perms earlier = fs::status(target_, is_new).permissions();
    if (!is_new) fs::permissions(partial_, earlier | fs::perms::owner_write, is_new);
}

OutputFile::~OutputFile() {
    if (!partial_.empty()) unlink(partial_.c_str());
}

void OutputFile::commit() {
    if (!partial_.empty() && std::rename(partial_.c_str(), target_.c_str()) != 0)
        throw detail::write_failure(path_);
    partial_.clear();
}

void OutputFile::commit_unfinished() noexcept {
    const std::string& place = unfinished_ == path_ ? target_ : unfinished_;
    // If even that fails, the data stays under its temporary name.
    if (!partial_.empty()) (void)std::rename(partial_.c_str(), place.c_str());
    partial_.clear();
}

}  // namespace pbufkit::app
