// Each command's result as a page.
#pragma once

#include <map>

#include "inspect/inspection.hpp"
#include "lwip/advice/advice.hpp"
#include "report/page.hpp"
#include "sim/heap_script.hpp"
#include "sim/sweep.hpp"

namespace pbufkit::app {

/// What the user ran, for suggesting what to run next.
struct Rerun {
    std::string input{};  ///< Already quoted for a shell. Empty if the run cannot be repeated.
    std::map<std::string, std::string> settings{};
    std::string preprocessor_flags{};  ///< Quoted, each after a space.
    std::string echo_tail{};           ///< Likewise: the interface of `echo`, or its command.

    /// `changes` replace settings of the same name; an empty value takes one away.
    [[nodiscard]] std::string command(std::string_view verb,
                                      const std::map<std::string, std::string>& changes = {}) const;
    /// A sweep of the flag that sizes `resource`, up to its `capacity` or well beyond.
    [[nodiscard]] std::string sweep(Resource resource, const Settings& base, std::uint64_t capacity,
                                    bool goes_beyond) const;
};

Page run_page(const Report& report, const Rerun& rerun);
Page sweep_page(const SweepReport& sweep, const Rerun& rerun);
Page heap_page(const HeapReport& report);
Page options_page(const lwip::Options& options, const std::vector<lwip::Problem>& problems,
                  const Rerun& rerun);
Page inspect_page(const inspect::Inspection& inspection);
Page size_page(const lwip::Advice& advice, const Rerun& rerun);

}  // namespace pbufkit::app
