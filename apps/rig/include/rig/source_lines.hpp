#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "boards/protocol.hpp"
#include "pbufkit/detail/handles.hpp"

struct Dwarf;

namespace pbufkit::app {

/// An `Origin` points to its file's name, and reports outlive the board. A program has few files.
const char* lasting_copy(std::string_view text);

/// Finds the application's own line in a backtrace, by its program's debug information.
class SourceLines {
public:
    /// One for each path, since a sweep starts the same program many times.
    static SourceLines& of(const std::string& path);

    explicit SourceLines(const std::string& path);

    /// The innermost line that is neither lwIP's nor the port's. With none, the line is 0, and the file is
    /// the function of lwIP that wanted the memory, or null.
    Origin site_of(const protocol::Trace& trace, std::string_view library_functions);

private:
    struct Place {
        const char* function = "";
        Origin line{};
    };

    /// Several, if calls were inlined there. The innermost comes first.
    const std::vector<Place>& places_at(std::uint64_t address);

    std::mutex mutex_;
    detail::Descriptor file_;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;  // Null if the program has none.
    std::map<std::uint64_t, std::vector<Place>> known_;
};

}  // namespace pbufkit::app
