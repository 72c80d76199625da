#pragma once

#include <string>

#include "pbufkit/detail/handles.hpp"

namespace pbufkit::bench {

class TemporaryFile {
public:
    [[nodiscard]] std::string path() const {
        return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file_.get());
    }

private:
    detail::Descriptor file_ = detail::make_temporary_file();
};

}  // namespace pbufkit::bench
