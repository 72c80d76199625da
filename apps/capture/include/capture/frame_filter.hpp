#pragma once

#include <memory>
#include <string>

#include "pbufkit/netif/frame.hpp"

struct bpf_program;

namespace pbufkit::app {

/// A tcpdump expression, applied to frames once they are Ethernet. An empty one accepts all.
class FrameFilter {
public:
    explicit FrameFilter(const std::string& expression = {});

    [[nodiscard]] bool accepts(const netif::Frame& frame) const { return !program_ || run(frame); }

private:
    [[nodiscard]] bool run(const netif::Frame& frame) const;

    std::shared_ptr<bpf_program> program_;
};

}  // namespace pbufkit::app
