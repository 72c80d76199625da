#include "options/preprocessor.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "support/units.hpp"

namespace pbufkit::app::lwip {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::size_t max_file_size = std::size_t{256} << 20U;

/// In this format only quotes and the backslash are special, and nothing is expanded.
Words words_of(std::string_view command) {
    Words words(1);
    char quote = 0;
    for (std::size_t i = 0; i < command.size(); ++i) {
        const char letter = command[i];
        const bool escapes = letter == '\\' && quote != '\'' && i + 1 < command.size() &&
                             std::string_view("\"'\\ ()").find(command[i + 1]) != std::string_view::npos;
        if (escapes) {
            words.back() += command[++i];
        } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
            quote = quote == 0 ? letter : '\0';
        } else if (quote != 0 || std::isspace(static_cast<unsigned char>(letter)) == 0) {
            words.back() += letter;
        } else if (!words.back().empty()) {
            words.emplace_back();
        }
    }
    return words;
}

/// Some builds give each part its own flags. lwIP's are those that count.
int likeness_to_lwip(const nlohmann::json& entry) {
    std::string file = lower_case(entry.at("file").get<std::string>());
    std::ranges::replace(file, '\\', '/');
    if (file.ends_with("core/memp.c")) return 2;
    return file.find("lwip") != std::string::npos ? 1 : 0;
}

Words arguments_of(const nlohmann::json& entry, const fs::path& folder) {
    Words arguments;
    for (const std::string& word : entry.contains("arguments")
                                       ? entry.at("arguments").get<Words>()
                                       : words_of(entry.at("command").get<std::string>())) {
        const Words more = word.starts_with('@')
                               ? words_of(read_text_file(folder / word.substr(1), max_file_size))
                               : Words{word};
        arguments.insert(arguments.end(), more.begin(), more.end());
    }
    return arguments;
}

void add_flags(const Words& arguments, const fs::path& folder, OptionsFile& file) {
    Words definitions;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        for (const std::string_view flag : {"-I", "-isystem", "-iquote", "-idirafter", "-D", "-U"}) {
            if (!arguments[i].starts_with(flag)) continue;
            const bool is_apart = arguments[i] == flag && i + 1 < arguments.size();
            const std::string value = is_apart ? arguments[++i] : arguments[i].substr(flag.size());
            if (flag == "-D") {
                definitions.push_back(value);
            } else if (flag == "-U") {
                std::erase_if(definitions,
                              [&](const auto& each) { return each.substr(0, each.find('=')) == value; });
            } else if (fs::is_directory(folder / value)) {
                file.include_folders.push_back(folder / value);
            }
            break;
        }
    }
    file.definitions.insert(file.definitions.begin(), definitions.begin(), definitions.end());
}

std::string find_lwipopts(const OptionsFile& file) {
    for (const fs::path folder : file.include_folders) {
        if (fs::exists(folder / "lwipopts.h")) return (folder / "lwipopts.h").lexically_normal();
    }
    throw Failure("no folder of the build has an lwipopts.h", "Name that file");
}

}  // namespace

void add_compile_commands(const std::string& path, OptionsFile& file) {
    const std::string remedy = "Name the compile_commands.json that your build wrote";
    try {
        const nlohmann::json entries = nlohmann::json::parse(read_text_file(path, max_file_size));
        if (!entries.is_array() || entries.empty())
            throw Failure(path + " lists no compile commands", remedy);
        const nlohmann::json& entry = *std::ranges::max_element(entries, {}, likeness_to_lwip);
        const fs::path folder = fs::path(path).parent_path() / entry.value("directory", ".");
        add_flags(arguments_of(entry, folder), folder, file);
    } catch (const nlohmann::json::exception& error) {
        throw Failure(path + " is no compilation database: " + error.what(), remedy);
    }
    file.knows_all_macros = true;
    if (file.path.empty()) file.path = find_lwipopts(file);
}

}  // namespace pbufkit::app::lwip
