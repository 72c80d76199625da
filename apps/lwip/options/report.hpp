#pragma once

#include "options/options.hpp"
#include "render/json.hpp"
#include "render/page.hpp"
#include "support/rerun.hpp"

namespace pbufkit::app {

Page options_page(const lwip::Options& options, const std::vector<lwip::Problem>& problems,
                  const Rerun& rerun);
std::string to_json(const lwip::Options& options, const std::vector<lwip::Problem>& problems);
std::string to_csv(const lwip::Options& options);
Json json_of(const std::vector<lwip::Problem>& problems);

}  // namespace pbufkit::app
