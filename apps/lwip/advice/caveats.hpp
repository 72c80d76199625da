// What advice takes for granted, and when a capture is no evidence at all.
#pragma once

#include "lwip/advice/case.hpp"

namespace pbufkit::app::lwip {

std::vector<Doubt> doubts_about(const Case& facts);
std::vector<std::string> assumptions_of(const Case& facts);

}  // namespace pbufkit::app::lwip
