#pragma once

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace pbufkit::test {

/// The rows of a tab-separated file under tests/data, without its heading.
inline std::vector<std::vector<std::string>> read_table(const std::string& name) {
    std::ifstream file(PBUFKIT_TEST_DATA "/" + name);
    std::vector<std::vector<std::string>> rows;
    std::string line;
    std::getline(file, line);
    while (std::getline(file, line)) {
        std::istringstream cells(line);
        auto& row = rows.emplace_back();
        for (std::string cell; cells >> cell;) row.push_back(cell);
    }
    return rows;
}

}  // namespace pbufkit::test
