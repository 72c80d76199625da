#include "pbufkit/netif/capture_reader.hpp"

#include <archive.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>

#include "pbufkit/detail/system_failure.hpp"

namespace pbufkit::netif {
namespace {

constexpr std::size_t buffer_size = std::size_t{128} << 10;
constexpr int pcapng_first_byte = 0x0A;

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

/// libpcap gives this system's DLT_ numbers, which differ from the file's for a few old types.
std::uint16_t link_type_of(pcap* handle) {
    const int type = pcap_datalink(handle);
    return type == DLT_RAW ? link_type::raw : static_cast<std::uint16_t>(type);
}

/// The upper bits of the header's link type give it, in 16-bit words.
std::uint8_t fcs_length_of(pcap* handle) {
    const auto bits = static_cast<unsigned>(pcap_datalink_ext(handle));
    return static_cast<std::uint8_t>(LT_FCS_LENGTH_PRESENT(bits) != 0 ? 2 * LT_FCS_LENGTH(bits) : 0);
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

/// The file's unpacked bytes, as a `FILE`. They pass through zlib and then libarchive, and each lets through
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

    static ssize_t read(void* self, char* to, std::size_t size) {
        Stream& stream = *static_cast<Stream*>(self);
        if (stream.left.empty() && !stream.has_failed) stream.unpack();
        const std::size_t count = stream.left.copy(to, size);
        stream.left.remove_prefix(count);
        stream.position += static_cast<off64_t>(count);
        return static_cast<ssize_t>(count);
    }

    /// Only as much of seeking as `ftell` needs.
    static int tell(void* self, off64_t* offset, int whence) {
        if (*offset != 0 || whence != SEEK_CUR) return -1;
        *offset = static_cast<Stream*>(self)->position;
        return 0;
    }

    void unpack() {
        const void* bytes = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        const int result = archive_read_data_block(filters, &bytes, &size, &offset);
        if (result == ARCHIVE_OK) left = {static_cast<const char*>(bytes), size};
        has_failed = result != ARCHIVE_OK && result != ARCHIVE_EOF;
    }

    [[nodiscard]] int gzip_error() const {
        int code = Z_OK;
        gzerror(file, &code);
        return code;
    }

    gzFile file;
    archive* filters = archive_read_new();
    std::vector<char> packed = std::vector<char>(buffer_size);
    std::vector<char> buffer = std::vector<char>(buffer_size);
    std::string_view left;  // Unpacked, and not read yet.
    off64_t position = 0;
    bool is_at_end = false;
    bool has_failed = false;
};

CaptureReader::CaptureReader(const CaptureFile& file)
    : file_(file), stream_(std::make_unique<Stream>(file.file_.get())) {
    if (stream_->file == nullptr) fail_to_read(file.name());
    unpacked_.reset(fopencookie(stream_.get(), "r", {Stream::read, nullptr, Stream::tell, nullptr}));
    (void)std::setvbuf(unpacked_.get(), stream_->buffer.data(), _IOFBF, stream_->buffer.size());
    __fsetlocking(unpacked_.get(), FSETLOCKING_BYCALLER);

    const int first = std::ungetc(std::getc(unpacked_.get()), unpacked_.get());
    if (first == EOF) fail(file.size() == 0 ? "it is empty" : "its compressed data is damaged or cut off");
    if (first == pcapng_first_byte) {
        pcapng_.emplace(unpacked_.get());
        return;
    }
    std::array<char, PCAP_ERRBUF_SIZE> message{};
    classic_.reset(pcap_fopen_offline_with_tstamp_precision(unpacked_.get(), PCAP_TSTAMP_PRECISION_NANO,
                                                            message.data()));
    if (!classic_) fail(message.data());
    [[maybe_unused]] const std::FILE* now_libpcaps = unpacked_.release();
    classic_link_type_ = link_type_of(classic_.get());
    classic_fcs_length_ = fcs_length_of(classic_.get());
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
    while (const ssize_t count = Stream::read(&stream, stream.buffer.data(), stream.buffer.size())) {
        const std::string_view bytes(stream.buffer.data(), static_cast<std::size_t>(count));
        const std::size_t last = bytes.find_last_not_of('\0');
        if (last != std::string_view::npos) zeros.begin = zeros.end + last + 1;
        zeros.end += bytes.size();
    }
    return zeros;
}

bool CaptureReader::has_run_into_zeros(std::size_t count, bool must_go_on) {
    if (!last_zeros_) last_zeros_ = find_last_zeros();
    const auto at =
        static_cast<std::uint64_t>(ftello(classic_ ? pcap_file(classic_.get()) : unpacked_.get()));
    const bool has_file_header = last_zeros_->begin >= offsetof(pcap_file_header, snaplen);
    ends_in_zeros_ =
        has_file_header && last_zeros_->begin + count <= at && (!must_go_on || at < last_zeros_->end);
    return ends_in_zeros_;
}

detail::ReadResult CaptureReader::next_classic(Record& record) {
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    const int result = pcap_next_ex(classic_.get(), &header, &bytes);
    if (result == PCAP_ERROR_BREAK) return detail::ReadResult::end;
    if (result != 1) {
        if (std::feof(pcap_file(classic_.get())) != 0) return detail::ReadResult::cut_off;
        throw std::runtime_error(pcap_geterr(classic_.get()));
    }
    // pcap has no mark or checksum, so zeros pass for empty frames, or for the frame of the last header.
    if (std::all_of(bytes, bytes + header->caplen, [](u_char byte) { return byte == 0; })) {
        if (has_run_into_zeros(header->caplen, header->len != 0)) return detail::ReadResult::cut_off;
        if (records_ != 0 && header->len == 0 && header->ts.tv_sec == 0 && header->ts.tv_usec == 0) {
            throw std::runtime_error("zeros stand where a record should");
        }
    }
    // The file's seconds are unsigned, but libpcap gives those after January 2038 as negative.
    const std::chrono::seconds seconds{static_cast<std::uint32_t>(header->ts.tv_sec)};
    record = {seconds + Time{std::max<Time::rep>(header->ts.tv_usec, 0)},
              {reinterpret_cast<const std::byte*>(bytes), header->caplen},
              header->len,
              classic_link_type_,
              classic_fcs_length_};
    return detail::ReadResult::record;
}

bool CaptureReader::next(Record& record) {
    if (ended_) return false;
    detail::ReadResult result = detail::ReadResult::end;
    std::string damage;
    try {
        result = pcapng_ ? pcapng_->next(record) : next_classic(record);
    } catch (const std::runtime_error& error) {
        damage = error.what();
    }
    if (result == detail::ReadResult::record) {
        ++records_;
        return true;
    }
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
    return false;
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
