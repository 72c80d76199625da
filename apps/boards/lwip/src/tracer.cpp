#include "boards/tracer.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <bit>
#include <csignal>
#include <filesystem>

// The linker's names for the ends of the program's code.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char __executable_start, etext;

namespace pbufkit::app {
namespace {

bool is_in_program(std::uintptr_t address) {
    return address >= detail::address_of(&__executable_start) && address < detail::address_of(&etext);
}

}  // namespace

Tracer::Tracer(RemoteRig& rig) : rig_(rig) {
    const auto take_first = [](dl_phdr_info* module, std::size_t /*size*/, void* bias) {
        *static_cast<std::uintptr_t*>(bias) = module->dlpi_addr;
        return 1;
    };
    dl_iterate_phdr(take_first, &bias_);
    rig_.say(protocol::ProgramFile{}, std::filesystem::read_symlink("/proc/self/exe").native());
}

protocol::TraceId Tracer::identify(const Frames& frames) {
    const auto [entry, is_new] = known_.try_emplace(frames, detail::u32(known_.size() + 1));
    if (!is_new) return entry->second;
    protocol::Trace trace;
    std::string names;  // Of the functions in shared libraries, which the rig does not look into.
    for (std::size_t i = 0; i < frames.size() && frames[i] != 0; ++i) {
        Dl_info symbol{};
        if (is_in_program(frames[i])) {
            trace.addresses[i] = frames[i] - bias_;
        } else if (dladdr(std::bit_cast<void*>(frames[i]), &symbol) != 0 && symbol.dli_sname != nullptr) {
            names += symbol.dli_sname;
        }
        names += '\n';
    }
    rig_.say(trace, names);
    return entry->second;
}

protocol::TraceId Tracer::trace_caller() {
    Frames frames{};
    std::span<std::uintptr_t> vacant = frames;
    const auto take = [](_Unwind_Context* context, void* argument) {
        auto& rest = *static_cast<std::span<std::uintptr_t>*>(argument);
        int is_exact = 0;  // Only where a signal came. A return address may be the next line's.
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
        if (address == 0 || rest.empty()) return _URC_END_OF_STACK;
        rest.front() = address - (is_exact != 0 ? 0 : 1);
        rest = rest.subspan(1);
        return _URC_NO_REASON;
    };
    _Unwind_Backtrace(take, &vacant);
    return identify(frames);
}

protocol::TraceId Tracer::trace_callback(const void* function) {
    const std::uintptr_t address = detail::address_of(function);
    return is_in_program(address) ? identify({address}) : protocol::no_trace;
}

/// The handler is not safe in general, but the program is lost anyway, and the rig sees a hang as one too.
void Tracer::report_crashes() {
    static Tracer* tracer = nullptr;
    static std::array<std::byte, std::size_t{1} << 18U> spare_stack;
    tracer = this;
    struct sigaction action {};
    action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
    action.sa_handler = [](int number) {
        tracer->rig_.say(protocol::Fault{protocol::Fault::Kind::signal, tracer->trace_caller()});
        (void)std::raise(number);
    };
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
        struct sigaction before {};
        sigaction(number, nullptr, &before);
        if (before.sa_handler != SIG_DFL) continue;  // A sanitizer's, which says more.
        const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
        if (number == SIGSEGV) sigaltstack(&stack, nullptr);
        sigaction(number, &action, nullptr);
    }
}

}  // namespace pbufkit::app
