#pragma once

#include <string>

namespace pbufkit::app {

/// Through links too, and for files that are not there yet. Devices such as /dev/null may be named twice.
bool is_same_file(const std::string& a, const std::string& b);
/// Whether it is a file with something in it, which writing would replace.
bool would_replace_data(const std::string& path);
/// Throws the `Failure` that writing would, before any work is spent.
void check_writable(const std::string& path);
/// Replaces the file whole or not at all. "-" is standard output.
void write_all(const std::string& path, const std::string& text);

/// A file that is written beside its place, and moved there once it is whole. Until then an earlier file of
/// that name stays as it was. A device or a pipe is written directly.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    [[nodiscard]] const std::string& path_to_write() const { return partial_.empty() ? path_ : partial_; }
    void commit();
    /// Its own name, unless an earlier file has that. Then it is a free one, such as NAME.unfinished-1.pcap.
    [[nodiscard]] const std::string& unfinished_path() const { return unfinished_; }
    /// Keeps the part that was written, at `unfinished_path`.
    void commit_unfinished() noexcept;

private:
    std::string path_;
    std::string target_;  // With links followed.
    std::string partial_;
    std::string unfinished_;
};

/// One of `netif`'s capture writers on an `OutputFile`. The first part of a capture is a capture too, and
/// live traffic does not come again, so it is kept if the rest cannot be written.
template <class Writer>
class OutputCapture {
public:
    explicit OutputCapture(const std::string& path)
        : file_(path), writer_(file_.path_to_write(), "the rest of " + file_.unfinished_path()) {}
    OutputCapture(const OutputCapture&) = delete;
    OutputCapture& operator=(const OutputCapture&) = delete;
    ~OutputCapture() {
        if (writer_.has_failed()) file_.commit_unfinished();
    }

    Writer& writer() { return writer_; }
    void finish() {
        writer_.finish();
        file_.commit();
    }

private:
    OutputFile file_;
    Writer writer_;
};

}  // namespace pbufkit::app
