#include "support/temporary_folder.hpp"

#include <cstdlib>

#include "support/failure.hpp"

namespace pbufkit::app {

TemporaryFolder::TemporaryFolder() {
    std::error_code no_folder;
    std::string name = std::filesystem::temp_directory_path(no_folder) / "pbufkit-XXXXXX";
    if (no_folder || mkdtemp(name.data()) == nullptr) {
        throw Failure("cannot make a temporary folder", "Set TMPDIR to a folder that you may write to");
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace pbufkit::app
