#include <libelf.h>

#include "inspect/firmware/gdb_client.hpp"
#include "inspect/image/image.hpp"

namespace pbufkit::app::inspect {
namespace {

/// Espressif's RISC-V chips start in their ROM, and not at the firmware's entry.
constexpr Address espressif_reset_vector = 0x40000000;

bool stands_at_reset(const Firmware& firmware, const Image& image) {
    const Address entry = elf32_getehdr(firmware.file().handle())->e_entry & ~1U;
    return (entry != 0 && image.program_counter == entry) ||
           (firmware.file().machine() == EM_RISCV && image.program_counter == espressif_reset_vector);
}

}  // namespace

Inspection inspect_target(const Firmware& firmware, const std::string& server) {
    std::string left_as;
    Image image = [&] {
        GdbClient target(server, connect_to(server));
        if (!target.was_running()) {
            left_as = target.server_resumes()
                          ? "The target was halted, but this server lets it run when its client leaves."
                          : "Nothing shows that the target was running, so it is left halted.";
        }
        return read_image(firmware, target);
    }();
    const bool was_reset = stands_at_reset(firmware, image);
    if (was_reset) {  // They no longer say which part of the stack was alive, or what the code had in hand.
        image.registers.clear();
        image.stack_pointer.reset();
        image.program_counter.reset();
    }
    Inspection inspection = inspect_image(firmware, image, server);
    if (was_reset) {
        inspection.doubts.insert(
            inspection.doubts.begin(),
            {"the target has just been reset, so its RAM may not be as the trouble left it",
             "Some servers reset it when a client connects. Start st-util with --no-reset, and Espressif's "
             "OpenOCD with -c 'set ESP_FLASH_SIZE 0'"});
    }
    if (!left_as.empty()) inspection.warnings.push_back(left_as);
    return inspection;
}

}  // namespace pbufkit::app::inspect
