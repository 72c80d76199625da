#pragma once

namespace pbufkit::detail {

/// Base of objects that others point into, and that therefore neither copy nor move.
class Pinned {
public:
    Pinned(const Pinned&) = delete;
    Pinned& operator=(const Pinned&) = delete;

protected:
    Pinned() = default;
    ~Pinned() = default;
};

}  // namespace pbufkit::detail
