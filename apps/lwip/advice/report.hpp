#pragma once

#include "advice/advice.hpp"
#include "options/report.hpp"

namespace pbufkit::app {

Page size_page(const lwip::Advice& advice, const Rerun& rerun);
std::string to_json(const lwip::Advice& advice, const lwip::Options& options);

}  // namespace pbufkit::app
