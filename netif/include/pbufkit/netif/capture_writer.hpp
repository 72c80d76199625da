#pragma once

#include <map>
#include <string_view>

#include "pbufkit/detail/handles.hpp"
#include "pbufkit/netif/record.hpp"

struct pcap_dumper;

namespace pbufkit::netif {

/// Writes Ethernet frames as pcap, with nanosecond stamps.
class CaptureWriter {
public:
    /// Messages call the file `name`, if one is given.
    explicit CaptureWriter(const std::string& path, const std::string& name = {});

    /// Whether a file that begins with these bytes is one that this class wrote.
    static bool wrote(Bytes start);

    /// Never throws, as the stack calls it. The first error ends the file, and waits for `check` or `finish`.
    void write(Time time, Bytes frame) noexcept;
    void check() const;
    void finish();
    [[nodiscard]] bool has_failed() const { return error_ != 0; }

private:
    struct DumperCloser {
        void operator()(pcap_dumper* dumper) const;
    };

    std::string name_;
    detail::PcapHandle format_;
    std::unique_ptr<pcap_dumper, DumperCloser> dumper_;
    int error_ = 0;
};

/// Writes records of any link types as pcapng, each with a comment.
class PcapngWriter {
public:
    /// Messages call the file `name`, if one is given.
    explicit PcapngWriter(const std::string& path, const std::string& name = {});

    /// Whether a file that begins with these bytes is one that this class wrote.
    static bool wrote(Bytes start);

    void write(const Record& record, std::string_view comment);
    void finish();
    [[nodiscard]] bool has_failed() const { return std::ferror(file_.get()) != 0; }

private:
    template <class T>
    void put(T value);
    void put_padded(Bytes bytes);
    void put_option(std::uint16_t code, Bytes value);
    void write_block(std::uint32_t type);
    std::uint32_t interface_for(std::uint16_t link_type);

    std::string name_;
    detail::File file_;
    std::vector<std::byte> body_;
    std::map<std::uint16_t, std::uint32_t> interfaces_;
};

}  // namespace pbufkit::netif
