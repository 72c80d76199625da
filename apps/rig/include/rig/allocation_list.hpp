// A run's allocations by where they were made, in memory that does not grow with the run.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "pbufkit/mem/observer.hpp"

namespace pbufkit::app {

struct AllocationSite {
    Resource resource = Resource::heap;
    std::optional<Holder> holder{};  ///< None if the board only made sure that there was room.
    std::string_view file{};         ///< Without a line it is a function, or empty.
    unsigned line = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): the check takes the comparison with 0 for a pointer.
    friend auto operator<=>(const AllocationSite&, const AllocationSite&) = default;
};

struct AllocationGroup {
    AllocationSite site;
    std::uint64_t count = 0;
    std::vector<std::uint64_t> sample;  ///< The numbers of a few, in order.
};

class AllocationList {
public:
    /// The board asks for an allocation. The events that follow tell its site.
    void on_permit(Resource resource, std::uint64_t number);
    void on_allocate(BlockId block, Holder holder);
    void on_site(BlockId block, Origin site);

    /// In the order of their first allocations.
    std::vector<AllocationGroup> finish();

private:
    /// The first few of a series, its last, and some that are evenly spread between.
    class Sample {
    public:
        void add(std::uint64_t number);
        [[nodiscard]] std::uint64_t count() const { return count_; }
        [[nodiscard]] std::vector<std::uint64_t> numbers() const;

    private:
        std::vector<std::uint64_t> first_;
        std::vector<std::uint64_t> spread_;
        std::uint64_t last_ = 0;
        std::uint64_t stride_ = 1;
        std::uint64_t count_ = 0;
    };

    struct Request {
        std::uint64_t number = 0;
        AllocationSite site;
        std::optional<BlockId> block{};
        bool has_site = false;  // Any later one is where the block was handed over.
    };

    std::map<Resource, Request> latest_;  // One packet may ask two resources before it takes from either.
    std::map<AllocationSite, Sample> samples_;
};

}  // namespace pbufkit::app
