// Which lwIP a project uses. Its defaults and its rules depend on that.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>

namespace pbufkit::app::lwip {

struct OptionsFile;

struct Release {
    std::array<unsigned, 3> numbers{};  ///< Major, minor and revision.

    bool operator==(const Release&) const = default;
    std::strong_ordering operator<=>(const Release& other) const { return numbers <=> other.numbers; }
};

inline constexpr Release v1_4_0{{1, 4, 0}};
inline constexpr Release v1_4_1{{1, 4, 1}};
inline constexpr Release v2_0{{2, 0, 0}};
inline constexpr Release v2_1{{2, 1, 0}};
inline constexpr Release v2_1_3{{2, 1, 3}};
inline constexpr Release v2_2{{2, 2, 0}};
inline constexpr Release v2_2_1{{2, 2, 1}};

/// Each release that changed a rule, oldest first.
inline constexpr std::array known_releases{v1_4_0, v1_4_1, v2_0, v2_1, v2_1_3, v2_2, v2_2_1};

/// Whether its rules are among ours.
inline bool is_known(Release release) { return release >= v1_4_0 && release < Release{{2, 3, 0}}; }

std::string name(Release release);

/// From LWIP_VERSION_MAJOR and its kin: as given with -D, or else in lwip/init.h on the include path.
std::optional<Release> release_of(const OptionsFile& file);

}  // namespace pbufkit::app::lwip
