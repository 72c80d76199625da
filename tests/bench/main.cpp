#include <benchmark/benchmark.h>

#include <cstdio>
#include <exception>

#include "pbufkit/netif/host_network.hpp"

int main(int count, char** arguments) try {
    pbufkit::netif::enter_private_network();  // Before any thread starts.
    benchmark::Initialize(&count, arguments);
    if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
    benchmark::RunSpecifiedBenchmarks();
    return 0;
} catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
