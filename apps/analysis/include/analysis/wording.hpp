// The words for resources, holders and flows.
#pragma once

#include "support/flow.hpp"

namespace pbufkit::app {

struct ResourceWords {
    std::string_view phrase;  ///< "the pbuf pool"
    std::string_view unit;    ///< "buffer"
    std::string_view flag;    ///< That sets its capacity, without dashes.
};

const ResourceWords& words_for(Resource resource);
/// What the holder keeps, such as "frames waiting for the processor".
std::string_view describe(Holder holder);
/// In bit/s, to three digits.
std::string describe_rate(double rate);

}  // namespace pbufkit::app
