#include "inspect/console/console.hpp"

#include "fuzz.hpp"

using namespace pbufkit;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const app::inspect::Inspection inspection =
        app::inspect::inspect_console("console", {reinterpret_cast<const char*>(data), size});
    fuzz::require(suspects_in(inspection).size() <= 3 &&
                  verdict_on(inspection).is_short() == !inspection.ran_out.empty());
    return 0;
}
