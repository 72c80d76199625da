#include "pbufkit/netif/capture_reader.hpp"

#include <archive.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>

#include "pbufkit/detail/system_failure.hpp"

namespace pbufkit::netif {
namespace {

constexpr std::size_t buffer_size = std::size_t{128} << 10;
constexpr std::byte pcapng_first_byte{0x0A};

[[noreturn]] void fail_to_read(const std::string& name, int number = errno) {
    throw Failure("cannot read " + name + ": " + detail::describe_errno(number),
                  "Name a pcap or pcapng file that you may read, or - for standard input");
}

detail::Descriptor spool(int source, const std::string& name) {
    detail::Descriptor copy = detail::make_temporary_file();
    std::vector<char> chunk(buffer_size);
    while (const ssize_t count = read(source, chunk.data(), chunk.size())) {
        if (count < 0) fail_to_read(name);
        if (write(copy.get(), chunk.data(), static_cast<std::size_t>(count)) != count) {
            throw Failure("there is no room for a temporary copy of " + name,
                          "Set TMPDIR to a folder with more space, or name a file");
        }
    }
    return copy;
}

}  // namespace

std::string link_type::name(std::uint16_t type) {
    const char* known = pcap_datalink_val_to_name(type);
    return known != nullptr ? known : std::to_string(type);
}

CaptureFile::CaptureFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    struct stat status {};
    if (file_.get() < 0 || fstat(file_.get(), &status) != 0) fail_to_read(name_);
    if (S_ISCHR(status.st_mode)) {
        throw Failure(name_ + " is a terminal or device, not a capture", "Name a file, or pipe a capture in");
    }
    if (path == "-" || !S_ISREG(status.st_mode)) file_ = spool(file_.get(), name_);
    size_ = static_cast<std::uint64_t>(lseek(file_.get(), 0, SEEK_END));
}

/// The file's unpacked bytes. They pass through zlib and then libarchive, and each lets through
/// what it does not know. libarchive could do gzip too, but it checks no CRC, and it loses the last 64 KiB of
/// a file that was cut off.
struct CaptureReader::Stream {
    explicit Stream(int descriptor)  // Opening it anew gives this pass a position of its own.
        : file(gzopen(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), "rbe")) {
        if (file == nullptr) return;
        archive_read_support_filter_zstd(filters);
        archive_read_support_filter_lz4(filters);
        archive_read_support_filter_xz(filters);
        archive_read_support_filter_bzip2(filters);
        archive_read_support_format_raw(filters);
        archive_entry* only_entry = nullptr;
        has_failed = archive_read_open(filters, this, nullptr, read_file, nullptr) != ARCHIVE_OK ||
                     archive_read_next_header(filters, &only_entry) != ARCHIVE_OK;
    }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() {
        archive_read_free(filters);
        gzclose(file);
    }

    /// An error looks like the end from here, so that the bytes before it are still passed on.
    static la_ssize_t read_file(archive* /*filters*/, void* self, const void** bytes) {
        Stream& stream = *static_cast<Stream*>(self);
        *bytes = stream.packed.data();
        const int count = gzread(stream.file, stream.packed.data(), buffer_size);
        stream.is_at_end = count <= 0;
        return std::max(count, 0);
    }

    /// The next piece, which is empty at the end.
    Bytes unpack() {
        if (has_failed) return {};
        const void* bytes = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        const int result = archive_read_data_block(filters, &bytes, &size, &offset);
        has_failed = result != ARCHIVE_OK && result != ARCHIVE_EOF;
        return result == ARCHIVE_OK ? Bytes(static_cast<const std::byte*>(bytes), size) : Bytes{};
    }

    [[nodiscard]] int gzip_error() const {
        int code = Z_OK;
        gzerror(file, &code);
        return code;
    }

    gzFile file;
    archive* filters = archive_read_new();
    std::vector<char> packed = std::vector<char>(buffer_size);
    bool is_at_end = false;
    bool has_failed = false;
};

CaptureReader::CaptureReader(const CaptureFile& file)
    : file_(file),
      stream_(std::make_unique<Stream>(file.file_.get())),
      unpacked_([this] { return stream_->unpack(); }) {
    if (stream_->file == nullptr) fail_to_read(file.name());
    const Bytes start = unpacked_.peek();
    if (start.empty()) fail(file.size() == 0 ? "it is empty" : "its compressed data is damaged or cut off");
    if (start[0] == pcapng_first_byte) {
        pcapng_.emplace(unpacked_);
        return;
    }
    try {
        classic_.emplace(unpacked_);
    } catch (const std::runtime_error& error) {
        fail(error.what());
    }
}

CaptureReader::~CaptureReader() = default;

void CaptureReader::fail(const std::string& cause) const {
    if (records_ == 0) {
        throw Failure(file_.name() + " is not a capture that can be read: " + cause,
                      "Save it from Wireshark or tcpdump as pcap or pcapng");
    }
    throw Failure(file_.name() + " is damaged after frame " + std::to_string(records_) + ": " + cause,
                  "Keep the good part with: editcap -r IN OUT 1-" + std::to_string(records_));
}

CaptureReader::Zeros CaptureReader::find_last_zeros() const {
    Zeros zeros;
    Stream stream(file_.file_.get());
    if (stream.file == nullptr) fail_to_read(file_.name());
    for (Bytes piece = stream.unpack(); !piece.empty(); piece = stream.unpack()) {
        const std::string_view bytes(reinterpret_cast<const char*>(piece.data()), piece.size());
        const std::size_t last = bytes.find_last_not_of('\0');
        if (last != std::string_view::npos) zeros.begin = zeros.end + last + 1;
        zeros.end += bytes.size();
    }
    return zeros;
}

bool CaptureReader::has_run_into_zeros(std::size_t count, bool must_go_on) {
    if (!last_zeros_) last_zeros_ = find_last_zeros();
    const std::uint64_t at = unpacked_.position();
    const bool has_file_header = last_zeros_->begin >= offsetof(pcap_file_header, snaplen);
    ends_in_zeros_ =
        has_file_header && last_zeros_->begin + count <= at && (!must_go_on || at < last_zeros_->end);
    return ends_in_zeros_;
}

/// pcap has no mark or checksum, so zeros pass for empty frames, or for the frame of the last header.
detail::ReadResult CaptureReader::judge_zeros(const Record& record) {
    if (std::ranges::any_of(record.bytes, [](std::byte byte) { return byte != std::byte{0}; }))
        return detail::ReadResult::record;
    if (has_run_into_zeros(record.bytes.size(), record.length != 0)) return detail::ReadResult::cut_off;
    if (records_ != 0 && record.length == 0 && record.time == Time{}) {
        throw std::runtime_error("zeros stand where a record should");
    }
    return detail::ReadResult::record;
}

detail::ReadResult CaptureReader::next_classic(Record& record) {
    const detail::ReadResult result = classic_->next(record);
    const bool may_be_zeros =
        result == detail::ReadResult::record && (record.bytes.empty() || record.bytes[0] == std::byte{0});
    return may_be_zeros ? judge_zeros(record) : result;
}

bool CaptureReader::next(Record& record) {
    if (ended_) return false;
    detail::ReadResult result = detail::ReadResult::end;
    try {
        result = classic_ ? next_classic(record) : pcapng_->next(record);
    } catch (const std::runtime_error& error) {
        end(result, error.what());
        return false;
    }
    if (result != detail::ReadResult::record) {
        end(result, {});
        return false;
    }
    ++records_;
    return true;
}

void CaptureReader::end(detail::ReadResult result, const std::string& damage) {
    ended_ = true;
    const int unpacking = stream_->gzip_error();
    if (unpacking == Z_ERRNO) fail_to_read(file_.name(), EIO);
    if (unpacking != Z_OK && unpacking != Z_BUF_ERROR) fail("its gzip data is damaged");
    if (stream_->has_failed && !stream_->is_at_end) fail("its compressed data is damaged");
    // Zeros make a pcapng block's length wrong, in whole or in part.
    const bool is_damaged =
        !damage.empty() && !(pcapng_ && (has_run_into_zeros(4, false) || has_run_into_zeros(1, true)));
    if (is_damaged) fail(damage);
    cut_off_ = ends_in_zeros_ || result == detail::ReadResult::cut_off || unpacking == Z_BUF_ERROR ||
               stream_->has_failed;
}

bool CaptureReader::next_or_stop(Record& record) noexcept {
    try {
        return next(record);
    } catch (const Failure&) {
        return false;
    }
}

double CaptureReader::fraction_read() const {
    return static_cast<double>(gzoffset(stream_->file)) / static_cast<double>(file_.size());
}

}  // namespace pbufkit::netif
