// Files on the computer that runs the emulator or the debugger, through ARM's semihosting calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace semihosting {

class File {
public:
    enum class Mode : std::uint8_t { read = 1, write = 5 };

    /// A zero must follow the name, as it does in a literal.
    File(std::string_view name, Mode mode);

    /// These say whether every byte was moved.
    [[nodiscard]] bool read(std::span<std::byte> bytes) const;
    [[nodiscard]] bool write(std::span<const std::byte> bytes) const;

private:
    std::uintptr_t handle_;
};

[[noreturn]] void exit(bool succeeded);

}  // namespace semihosting
