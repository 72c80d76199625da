#pragma once

#include "lwip/advice/sizing.hpp"

namespace pbufkit::app::lwip {

/// Lines that save RAM at a price, which only the user can weigh.
struct Choice {
    std::string_view name;
    std::string price;  ///< Sentences.
    std::vector<std::pair<std::string_view, std::size_t>> lines;
    std::size_t saves = 0;  ///< Bytes, beside the recommended lines.
};

struct Advice {
    Report report;
    RunVerdict verdict;
    std::vector<Sizing> sizings;
    std::vector<std::pair<Sign, Sighting>> signs;
    std::vector<Suspect> suspects;            ///< Those that the signs point at.
    std::vector<std::string_view> likeliest;  ///< Up to three names, of those and of what is too small.
    std::vector<Choice> choices;
    std::optional<std::size_t> ram_configured;
    std::optional<std::size_t> ram_recommended;
    std::vector<Problem>
        problems;  ///< The errors and warnings that remain once the recommendations are taken.
    std::vector<std::string> assumptions;
    bool has_device = true;     ///< Without one, nothing is recommended but what is configured.
    std::vector<Doubt> doubts;  ///< With any, nothing is recommended below what is configured.
};

Advice advise(const Followed& followed, const Options& options, const Given& given);

}  // namespace pbufkit::app::lwip
