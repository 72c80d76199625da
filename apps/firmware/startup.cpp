// From reset to `run`. On a real board, the vendor's start-up code takes the place of this file.
#include "startup.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "semihosting.hpp"

using Handler = void (*)();

// NOLINTBEGIN(modernize-avoid-c-arrays): the linker script defines these.
extern "C" std::byte data_start[], data_end[], data_image[], bss_start[], bss_end[];
extern "C" Handler constructors_start[], constructors_end[];
// NOLINTEND(modernize-avoid-c-arrays)

extern "C" [[noreturn]] void reset() {
#ifdef __ARM_FP  // The compiler may keep any value in the floating-point registers, which start switched off.
    constexpr std::uint32_t full_access = 0xFU << 20U;
    *reinterpret_cast<volatile std::uint32_t*>(0xE000'ED88) =
        full_access;  // NOLINT(performance-no-int-to-ptr): CPACR
    asm volatile("dsb\n isb" : : : "memory");
#endif
    std::memcpy(data_start, data_image, static_cast<std::size_t>(data_end - data_start));
    std::fill(bss_start, bss_end, std::byte{0});
    std::for_each(constructors_start, constructors_end, [](Handler construct) { construct(); });
    semihosting::exit(run());
}

// Firmware never exits, so static objects are never destroyed. The C library's version would want malloc.
// NOLINTBEGIN(bugprone-reserved-identifier): the ABI's names.
extern "C" int __aeabi_atexit(void* /*object*/, void (* /*destroy*/)(void*), void* /*module*/) { return 0; }
void* __dso_handle = nullptr;
// NOLINTEND(bugprone-reserved-identifier)

namespace {

[[noreturn]] void fault() { semihosting::exit(false); }

[[gnu::section(".vectors"), gnu::used]] const std::array<Handler, 3> vectors{reset, fault, fault};

}  // namespace
