#include "pbufkit/detail/handles.hpp"

#include <fcntl.h>
#include <pcap/pcap.h>

#include <cstdlib>
#include <filesystem>

#include "pbufkit/detail/system_failure.hpp"

namespace pbufkit::detail {

void Closer::operator()(std::FILE* file) const { (void)std::fclose(file); }

void Closer::operator()(pcap* handle) const { pcap_close(handle); }

Descriptor make_temporary_file() {
    std::error_code no_folder;
    std::string path = std::filesystem::temp_directory_path(no_folder) / "pbufkit-XXXXXX";
    Descriptor file(no_folder ? -1 : mkostemp(path.data(), O_CLOEXEC));
    if (file.get() < 0) {
        throw netif::Failure(
            "cannot make a temporary file: " + describe_errno(no_folder ? no_folder.value() : errno),
            "Set TMPDIR to a folder that you may write to");
    }
    unlink(path.c_str());
    return file;
}

}  // namespace pbufkit::detail
