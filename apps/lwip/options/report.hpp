#pragma once

#include "options/options.hpp"
#include "render/json.hpp"
#include "render/page.hpp"
#include "support/rerun.hpp"

namespace pbufkit::app::lwip {

Page options_page(const Options& options, const std::vector<Problem>& problems, const Rerun& rerun);
std::string to_json(const Options& options, const std::vector<Problem>& problems);
std::string to_csv(const Options& options);
Json json_of(const std::vector<Problem>& problems);

}  // namespace pbufkit::app::lwip
