#pragma once

#include "options/preprocessor.hpp"
#include "support/temporary_folder.hpp"

namespace pbufkit::app::lwip {

/// Preprocesses a copy of an options file, with an empty stand-in for each header that is not at hand.
class Sandbox {
public:
    /// What the copy calls itself, in line markers and messages.
    static constexpr std::string_view main_file = "<options>";

    explicit Sandbox(const OptionsFile& file);

    /// Preprocesses the file and then `epilogue`.
    [[nodiscard]] ProcessOutput run(const std::string& epilogue, const std::vector<std::string>& flags) const;

    [[nodiscard]] const std::string& text() const { return text_; }
    /// The header's name, if `path` is the stand-in of one.
    [[nodiscard]] std::optional<std::string> header_replaced_by(const std::string& path) const;

private:
    void add_stand_in(const std::string& header);
    /// Says whether the file names it.
    bool rename_header(const std::string& header, const std::string& name);

    TemporaryFolder folder_;
    std::filesystem::path stand_ins_;
    std::string text_;
    std::vector<std::string> arguments_;
    std::map<std::filesystem::path, std::string> replaced_;
};

}  // namespace pbufkit::app::lwip
