#include "lwip/options/sandbox.hpp"

#include <fmt/format.h>

#include <fstream>

#include "support/text.hpp"
#include "support/units.hpp"

namespace pbufkit::app::lwip {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_header_size = std::size_t{4} << 20U;
constexpr std::size_t max_missing_headers = 200;

void write_file(const fs::path& path, std::string_view text) {
    std::error_code seen_below;
    fs::create_directories(path.parent_path(), seen_below);
    if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) throw detail::write_failure(path);
}

/// GCC writes "x.h: No such file or directory", and Clang "'x.h' file not found".
std::optional<std::string> missing_header_in(const std::string& errors) {
    using Marks = std::pair<std::string_view, std::string_view>;
    for (const auto& [before, after] : {Marks{"fatal error: ", ": No such file or directory"},
                                        Marks{"fatal error: '", "' file not found"}}) {
        const std::size_t start = errors.rfind(before);
        const std::size_t end = errors.find(after, start);
        if (end != std::string::npos)
            return errors.substr(start + before.size(), end - start - before.size());
    }
    return std::nullopt;
}

std::string read_header(const OptionsFile& file) {
    if (file.text) return *file.text;
    std::string text = read_text_file(file.path, max_header_size);
    if (has_directives(text) || file.path.ends_with(".h")) return text;
    throw Failure(file.path + " is no C header",
                  text.find("CONFIG_") == std::string::npos
                      ? "Name your lwipopts.h"
                      : "Name the port's lwipopts.h, and give -I with the folder where the build wrote "
                        "sdkconfig.h or autoconf.h");
}

}  // namespace

// The stand-ins lie some folders deep, so that a name such as "../../board.h" stays inside the sandbox.
Sandbox::Sandbox(const OptionsFile& file)
    : stand_ins_(folder_.path() / "1/2/3/4/5/6/7/8"), text_(read_header(file)) {
    fs::create_directories(stand_ins_);
    // Nothing of this computer is predefined. Vendors' headers insist on a compiler that they know.
    arguments_ = {"-xc",
                  "-undef",
                  "-nostdinc",
                  "-fdiagnostics-color=never",
                  "-D__GNUC__=12",
                  "-D__GNUC_MINOR__=2",
                  "-I" + fs::absolute(file.path).parent_path().string()};
    for (const std::string& folder : file.include_folders) {
        if (!fs::is_directory(folder)) {
            throw Failure("-I " + folder + " is no folder", "Name the folder that has the headers");
        }
        arguments_.push_back("-I" + fs::absolute(folder).string());
    }
    for (const std::string& definition : file.definitions) {
        const std::string name = definition.substr(0, definition.find_first_of("=("));
        if (names_in(name) != Names{name}) {
            throw Failure("-D '" + definition + "' names no macro", "Write -D NAME=VALUE");
        }
        arguments_.push_back("-D" + definition);
    }
    for (const std::string& name : file.undefined) {
        if (names_in(name) != Names{name}) throw Failure("-U '" + name + "' names no macro", "Write -U NAME");
        arguments_.push_back("-U" + name);
    }
    arguments_.push_back("-I" + stand_ins_.string());
    while (add_stand_in_for_error(run("", {"-w"}).errors)) {
    }
}

bool Sandbox::add_stand_in_for_error(const std::string& errors) {
    const std::optional<std::string> header = missing_header_in(errors);
    if (!header) return false;
    fs::path path = (stand_ins_ / *header).lexically_normal();
    const bool is_outside = !path.string().starts_with(folder_.path().string() + "/1/");
    const std::size_t mention = text_.find(*header + "\"") != std::string::npos ? text_.find(*header + "\"")
                                                                                : text_.find(*header + ">");
    if (is_outside &&
        mention != std::string::npos) {  // No stand-in can be put there, so the copy asks for another.
        path = stand_ins_ / fmt::format("outside-{}.h", replaced_.size());
        text_.replace(mention, header->size(), path.filename());
    } else if (is_outside || replaced_.contains(path) || replaced_.size() == max_missing_headers) {
        throw Failure("the header " + *header + " is missing, and cannot be left out",
                      "Give its folder with -I");
    }
    write_file(path, "");
    replaced_[path] = *header;
    return true;
}

ProcessOutput Sandbox::run(const std::string& epilogue, const std::vector<std::string>& flags) const {
    const fs::path copy = folder_.path() / "copy/main";
    write_file(copy, fmt::format("#line 1 \"{}\"\n{}\n\n{}", main_file, text_, epilogue));
    std::vector<std::string> arguments = arguments_;
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    arguments.push_back(copy);
    return run_preprocessor(arguments);
}

std::optional<std::string> Sandbox::header_replaced_by(const std::string& path) const {
    const auto found = replaced_.find(fs::path(path).lexically_normal());
    return found == replaced_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace pbufkit::app::lwip
