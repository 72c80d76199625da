#include "inspect/image/coverage.hpp"

#include <fmt/format.h>

namespace pbufkit::app::inspect {
namespace {

constexpr std::size_t bytes_sampled = 1024;
constexpr std::size_t digits_in_shortest_record = 9;

/// Its start, without a byte-order mark or the zeros of UTF-16. Empty if that is not text.
std::string leading_text(std::string_view bytes) {
    std::string text(bytes.substr(0, bytes_sampled));
    if (text.starts_with("\xFF\xFE")) std::erase(text.erase(0, 2), '\0');
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const bool is_text = std::ranges::all_of(
        text, [](unsigned char letter) { return std::isprint(letter) != 0 || std::isspace(letter) != 0; });
    return is_text ? text : "";
}

/// Whether a line starts with `mark`, and goes on in hexadecimal.
bool has_record(std::string_view text, char mark) {
    for (std::size_t at = text.find(mark); at != std::string_view::npos; at = text.find(mark, at + 1)) {
        const std::size_t end =
            std::min(text.find_first_not_of("0123456789ABCDEFabcdef", at + 1), text.size());
        if ((at == 0 || text[at - 1] == '\n') && end - at > digits_in_shortest_record) return true;
    }
    return false;
}

[[noreturn]] void refuse(Address address, std::string_view format, std::string_view objcopy_name) {
    throw Failure(
        fmt::format("the dump for {:#010x} is {} file, not the plain bytes of the RAM", address, format),
        fmt::format("Convert it with objcopy -I {} -O binary FILE ram.bin", objcopy_name));
}

}  // namespace

void check_plain_dumps(const Memory& memory) {
    for (const auto& [address, bytes] : memory.regions()) {
        const std::string text = leading_text(bytes);
        if (has_record(text, ':')) refuse(address, "an Intel HEX", "ihex");
        if (has_record(text, 'S')) refuse(address, "a Motorola S-record", "srec");
        // RAM can start with a buffer full of text, but it has a zero somewhere.
        if (text.find('\n') != std::string::npos && bytes.find('\0') == std::string::npos) {
            throw Failure(
                fmt::format("the dump for {:#010x} is text, not the plain bytes of the RAM", address),
                "Save the RAM as binary, as GDB's dump binary memory does");
        }
    }
}

}  // namespace pbufkit::app::inspect
