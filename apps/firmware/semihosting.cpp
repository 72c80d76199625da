#include "semihosting.hpp"

#include <array>

namespace semihosting {
namespace {

enum class Operation : std::uintptr_t { open = 1, write = 5, read = 6, exit = 0x18 };

std::uintptr_t word(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

std::uintptr_t call(Operation operation, std::uintptr_t argument) {
    std::uintptr_t result = 0;
    asm volatile("mov r0, %1\n mov r1, %2\n bkpt 0xAB\n mov %0, r0"
                 : "=r"(result)
                 : "r"(operation), "r"(argument)
                 : "r0", "r1", "memory");
    return result;
}

std::uintptr_t call(Operation operation, std::uintptr_t first, std::uintptr_t second, std::uintptr_t third) {
    const std::array arguments{first, second, third};
    return call(operation, word(arguments.data()));
}

}  // namespace

File::File(std::string_view name, Mode mode)
    : handle_(call(Operation::open, word(name.data()), static_cast<std::uintptr_t>(mode), name.size())) {}

bool File::read(std::span<std::byte> bytes) const {
    return call(Operation::read, handle_, word(bytes.data()), bytes.size()) == 0;
}

bool File::write(std::span<const std::byte> bytes) const {
    return call(Operation::write, handle_, word(bytes.data()), bytes.size()) == 0;
}

void exit(bool succeeded) {
    constexpr std::uintptr_t application_exit = 0x20026;
    constexpr std::uintptr_t run_time_error = 0x20023;
    for (;;) call(Operation::exit, succeeded ? application_exit : run_time_error);
}

}  // namespace semihosting
