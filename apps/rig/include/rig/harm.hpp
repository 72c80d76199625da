// What one failed allocation did, found by comparing its run with one in which nothing was made to fail.
#pragma once

#include "rig/report.hpp"

namespace pbufkit::app {

struct Harm {
    enum class Kind : std::uint8_t { leak, crash, hang, deaf, wrong_bytes };
    static constexpr std::array kind_names{"leak", "crash", "hang", "deaf", "wrong_bytes"};

    Kind kind = Kind::leak;
    std::string what{};  ///< A clause, as in "the clients got 3 wrong bytes".
    std::vector<LeakedBlocks> leaks{};
    std::optional<Crash> crash{};
};

inline const char* name(Harm::Kind kind) { return Harm::kind_names[static_cast<std::size_t>(kind)]; }

/// At most one of each kind. To drop a request or to close a connection is no harm.
std::vector<Harm> harm_done(const Report& disturbed, const Report& rehearsal);

/// "FILE:LINE" or, if there is no line, such as "pbuf_pool for rx_queue".
std::string describe(const AllocationSite& site, const MemoryReport& memory);

}  // namespace pbufkit::app
