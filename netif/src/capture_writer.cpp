#include "pbufkit/netif/capture_writer.hpp"

#include <pcap/pcap.h>

#include "pbufkit/detail/system_failure.hpp"

namespace pbufkit::netif {
namespace {

/// One less than tcpdump's and Wireshark's. A pcap file has no other place to say who wrote it.
constexpr int snap_length = 262143;
constexpr std::string_view application = "pbufkit";
constexpr std::uint32_t section_type = 0x0A0D0D0A;
constexpr std::uint16_t application_option = 4;

template <class T>
bool has_at(Bytes bytes, std::size_t offset, const T& value) {
    return bytes.size() >= offset + sizeof value && std::memcmp(&bytes[offset], &value, sizeof value) == 0;
}

detail::File create(const std::string& path, const std::string& name) {
    detail::File file(std::fopen(path.c_str(), "wbe"));
    if (!file) throw detail::write_failure(name);
    return file;
}

}  // namespace

void CaptureWriter::DumperCloser::operator()(pcap_dumper* dumper) const { pcap_dump_close(dumper); }

CaptureWriter::CaptureWriter(const std::string& path, const std::string& name)
    : name_(name.empty() ? path : name),
      format_(pcap_open_dead_with_tstamp_precision(DLT_EN10MB, snap_length, PCAP_TSTAMP_PRECISION_NANO)),
      dumper_(pcap_dump_fopen(format_.get(), create(path, name_).release())) {
    if (!dumper_) throw detail::write_failure(name_);
}

bool CaptureWriter::wrote(Bytes start) {
    constexpr std::uint32_t nanosecond_magic = 0xA1B23C4D;
    return has_at(start, 0, nanosecond_magic) &&
           has_at(start, offsetof(pcap_file_header, snaplen), snap_length);
}

void CaptureWriter::write(Time time, Bytes frame) noexcept {
    if (error_ != 0) return;  // If space came free, the file would go on after half a record.
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
    const auto size = static_cast<bpf_u_int32>(frame.size());
    const pcap_pkthdr header{{seconds.count(), (time - seconds).count()}, size, size};
    pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header,
              reinterpret_cast<const u_char*>(frame.data()));
    // pcap_dump reports nothing, and a later flush can succeed although this write lost data.
    if (std::ferror(pcap_dump_file(dumper_.get())) != 0) error_ = errno;
}

void CaptureWriter::check() const {
    if (error_ != 0) throw detail::write_failure(name_, error_);
}

void CaptureWriter::finish() {
    if (pcap_dump_flush(dumper_.get()) != 0 && error_ == 0) error_ = errno;
    check();
}

template <class T>
void PcapngWriter::put(T value) {
    const auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(value);
    body_.insert(body_.end(), bytes.begin(), bytes.end());
}

void PcapngWriter::put_padded(Bytes bytes) {
    body_.insert(body_.end(), bytes.begin(), bytes.end());
    body_.resize(detail::align_up(body_.size(), 4));
}

/// Writes a block's last option, and the mark that ends the options.
void PcapngWriter::put_option(std::uint16_t code, Bytes value) {
    put(code);
    put(detail::u16(value.size()));
    put_padded(value);
    put(std::uint32_t{0});
}

void PcapngWriter::write_block(std::uint32_t type) {
    const std::array<std::uint32_t, 2> start{type, detail::u32(body_.size() + 12)};
    put(start[1]);
    if (std::fwrite(start.data(), sizeof start, 1, file_.get()) != 1 ||
        std::fwrite(body_.data(), body_.size(), 1, file_.get()) != 1) {
        throw detail::write_failure(name_);
    }
    body_.clear();
}

PcapngWriter::PcapngWriter(const std::string& path, const std::string& name)
    : name_(name.empty() ? path : name), file_(create(path, name_)) {
    put(std::uint32_t{0x1A2B3C4D});
    put(std::array<std::uint16_t, 2>{1, 0});  // The version.
    put(std::int64_t{-1});                    // The section's length is not stated.
    put_option(application_option, std::as_bytes(std::span(application)));
    write_block(section_type);
}

bool PcapngWriter::wrote(Bytes start) {
    constexpr std::size_t first_option = 24;
    constexpr std::size_t its_value = first_option + 4;
    return has_at(start, 0, section_type) && has_at(start, first_option, application_option) &&
           start.size() >= its_value + application.size() &&
           std::memcmp(&start[its_value], application.data(), application.size()) == 0;
}

std::uint32_t PcapngWriter::interface_for(std::uint16_t link_type) {
    const auto [entry, is_new] = interfaces_.try_emplace(link_type, detail::u32(interfaces_.size()));
    if (is_new) {
        constexpr std::uint16_t resolution_option = 9;
        constexpr std::array nanoseconds{std::byte{9}};
        put(std::array<std::uint16_t, 2>{link_type, 0});
        put(std::uint32_t{0});  // No snap length.
        put_option(resolution_option, nanoseconds);
        write_block(1);
    }
    return entry->second;
}

void PcapngWriter::write(const Record& record, std::string_view comment) {
    constexpr std::uint16_t comment_option = 1;
    const auto stamp = static_cast<std::uint64_t>(record.time.count());
    put(std::array{interface_for(record.link_type), detail::u32(stamp >> 32U), detail::u32(stamp),
                   detail::u32(record.bytes.size()), record.length});
    put_padded(record.bytes);
    if (record.fcs_length != 0) {
        constexpr std::uint16_t flags_option = 2;
        put(std::array<std::uint16_t, 2>{flags_option, 4});
        put((record.fcs_length & 0xFU) << 5U);
    }
    put_option(comment_option, std::as_bytes(std::span(comment)));
    write_block(6);
}

void PcapngWriter::finish() {
    if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) throw detail::write_failure(name_);
}

}  // namespace pbufkit::netif
