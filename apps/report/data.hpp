// Each command's result for programs. Scripts rely on the JSON keys: add to them, and keep them.
#pragma once

#include "inspect/inspection.hpp"
#include "lwip/advice/advice.hpp"
#include "sim/heap_script.hpp"
#include "sim/sweep.hpp"

namespace pbufkit::app {

std::string to_json(const Report& report);
std::string to_json(const SweepReport& sweep);
std::string to_json(const HeapReport& report);
std::string to_json(const lwip::Options& options, const std::vector<lwip::Problem>& problems);
std::string to_json(const lwip::Advice& advice, const lwip::Options& options);
std::string to_json(const inspect::Inspection& inspection);

/// The timeline, which the report must have.
std::string to_csv(const Report& report);
std::string to_csv(const SweepReport& sweep);
std::string to_csv(const HeapReport& report);
std::string to_csv(const lwip::Options& options);
/// The blocks of an image, or the pools of a console.
std::string to_csv(const inspect::Inspection& inspection);

}  // namespace pbufkit::app
