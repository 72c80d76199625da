// Signs that something wrote where it should not have.
#pragma once

#include "inspect/image/survey.hpp"

namespace pbufkit::app::inspect {

/// Reports a free block whose pbuf was freed once more.
void check_freed_pbuf(const Allocation& block, Survey& survey);

/// Reports that `link` leads to memory that the image lacks, unless the image is to blame for that.
void report_wild_link(const std::string& link, Address address, Survey& survey);

/// Looks at the guards that lwIP's overflow checks put around the blocks of one pool or heap.
class GuardCheck {
public:
    /// With a `guard_size` of 0 there are none.
    GuardCheck(const Memory& memory, std::uint32_t guard_size) : memory_(memory), guard_size_(guard_size) {}

    /// `size` is where its second guard starts.
    void check(const Allocation& block, std::uint32_t size);
    /// Where no block has both guards, the build has set other sizes for them, and nothing is reported.
    void report(std::vector<std::string>& findings) const;

private:
    [[nodiscard]] bool is_intact(Address guard) const;

    const Memory& memory_;
    std::uint32_t guard_size_;
    std::vector<std::string> broken_;
    bool has_intact_ = false;
};

}  // namespace pbufkit::app::inspect
