#include "options/directives.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <vector>

#include "support/text.hpp"
#include "support/units.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::string_view word_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

struct Directive {
    std::string keyword;
    std::string rest;

    [[nodiscard]] std::string macro() const { return rest.substr(0, rest.find_first_not_of(word_letters)); }
};

/// Joins continued lines and takes comments out.
std::string logical_lines(std::string_view source) {
    std::string text;
    while (!source.empty()) {
        std::size_t skipped = 0;
        if (source.starts_with("\\\n")) skipped = 2;
        if (source.starts_with("\\\r\n")) skipped = 3;
        if (source.starts_with("//")) skipped = std::min(source.find_first_of("\r\n"), source.size());
        if (source.starts_with("/*")) skipped = std::min(source.find("*/", 2), source.size() - 2) + 2;
        text += skipped == 0 ? source[0] : ' ';
        source.remove_prefix(std::max<std::size_t>(skipped, 1));
    }
    return text;
}

std::vector<Directive> directives_of(std::string_view source) {
    const std::string text = logical_lines(source);
    const auto blank = boost::is_any_of(" \t");
    std::vector<Directive> directives;
    for (std::string_view line : split(text, "\r\n")) {
        line = boost::trim_copy_if(line, blank);
        if (!line.starts_with('#')) continue;
        line = boost::trim_copy_if(line.substr(1), blank);
        const std::string_view keyword = line.substr(0, line.find_first_not_of(word_letters));
        directives.push_back(
            {std::string(keyword), std::string(boost::trim_copy_if(line.substr(keyword.size()), blank))});
    }
    return directives;
}

/// A test of one name, followed at once by a definition of it that has no value or is named like a header.
bool is_guard(const Directive& test, const Directive& next) {
    const Names tested = names_in(test.rest);
    return tested.size() == 1 && next.keyword == "define" && next.macro() == *tested.begin() &&
           (next.rest == next.macro() || next.macro().ends_with("_H") || next.macro().ends_with("_H_") ||
            next.macro().ends_with("_H__"));
}

}  // namespace

Names names_in(std::string_view text) {
    Names names;
    for (std::size_t at = text.find_first_of(word_letters); at != std::string_view::npos;) {
        const std::size_t end = text.find_first_not_of(word_letters, at);
        const std::string_view word = text.substr(at, end - at);
        if (std::isdigit(static_cast<unsigned char>(word[0])) == 0 && word != "defined") names.emplace(word);
        at = text.find_first_of(word_letters, end);
    }
    return names;
}

void add_conditions(std::string_view source, std::map<std::string, Names, std::less<>>& conditions) {
    const std::vector<Directive> directives = directives_of(source);
    std::vector<Names> open;
    const auto depends_on_open = [&](const std::string& subject) {
        for (const Names& names : open) conditions[subject].insert(names.begin(), names.end());
    };
    for (std::size_t i = 0; i < directives.size(); ++i) {
        const Directive& directive = directives[i];
        if (directive.keyword.starts_with("if")) {
            const bool guards =
                open.empty() && i + 1 < directives.size() && is_guard(directive, directives[i + 1]);
            open.push_back(guards ? Names{} : names_in(directive.rest));
        } else if (directive.keyword.starts_with("elif") && !open.empty()) {
            open.back().merge(names_in(directive.rest));
        } else if (directive.keyword == "endif" && !open.empty()) {
            open.pop_back();
        } else if (directive.keyword == "define" || directive.keyword == "undef") {
            depends_on_open(directive.macro());
        } else if (directive.keyword == "include" && !directive.rest.starts_with('<')) {
            depends_on_open(std::string(any_include));
        }
    }
}

Names called_in_conditions(std::string_view source) {
    Names called;
    for (const Directive& directive : directives_of(source)) {
        if (directive.keyword != "if" && directive.keyword != "elif") continue;
        for (const std::string& name : names_in(directive.rest)) {
            if (directive.rest.find(name + '(') != std::string::npos) called.insert(name);
        }
    }
    return called;
}

bool has_directives(std::string_view source) {
    const std::vector<Directive> directives = directives_of(source);
    return std::ranges::any_of(directives, [](const Directive& each) {
        const std::string keyword = lower_case(each.keyword);
        return keyword == "define" || keyword == "include";
    });
}

}  // namespace pbufkit::app::lwip
