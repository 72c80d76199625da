#pragma once

#include "advice/advice.hpp"
#include "options/report.hpp"

namespace pbufkit::app::lwip {

Page size_page(const Advice& advice, const Rerun& rerun);
std::string to_json(const Advice& advice, const Options& options);

}  // namespace pbufkit::app::lwip
