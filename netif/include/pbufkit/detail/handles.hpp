// Owners of the system's handles.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <utility>

struct pcap;

namespace pbufkit::detail {

class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) close(number_);
    }

    [[nodiscard]] int get() const { return number_; }

private:
    int number_;
};

struct Closer {
    void operator()(std::FILE* file) const;
    void operator()(pcap* handle) const;
};

using File = std::unique_ptr<std::FILE, Closer>;
using PcapHandle = std::unique_ptr<pcap, Closer>;

/// An empty file with no name, in the folder for temporary files.
Descriptor make_temporary_file();

}  // namespace pbufkit::detail
