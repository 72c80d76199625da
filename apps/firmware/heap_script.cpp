// Runs `script.txt` on two heaps, and writes each step's offset (0 for none) and `used` as two 32-bit words.
// The script is that of `pbufkit heap`, with nothing but steps and with numbers for IDs.
#include <array>
#include <charconv>
#include <pbufkit/mem/first_fit_heap.hpp>
#include <pbufkit/mem/tlsf_heap.hpp>

#include "semihosting.hpp"
#include "startup.hpp"

namespace {

using namespace pbufkit;
using semihosting::File;

constexpr std::size_t heap_size = 16000;

alignas(4) std::array<std::byte, 2 * heap_size> storage;
std::array<std::byte*, 16384> blocks;

class Script {
public:
    /// Empty at the end. It is valid until the next call.
    std::string_view word() {
        std::size_t size = 0;
        while (size < word_.size() && file_.read(std::as_writable_bytes(std::span(&word_[size], 1)))) {
            if (word_[size] > ' ') {
                ++size;
            } else if (size != 0) {
                break;
            }
        }
        return {word_.data(), size};
    }

    std::size_t number() {
        const std::string_view digits = word();
        std::size_t value = SIZE_MAX;
        std::from_chars(digits.data(), digits.data() + digits.size(), value);
        return value;
    }

private:
    File file_{"script.txt", File::Mode::read};
    std::array<char, 16> word_{};
};

template <Heap H>
bool run_on(const File& results) {
    H heap(storage, {.size = heap_size});
    Script script;
    for (std::string_view word = script.word(); !word.empty(); word = script.word()) {
        const char operation = word[0];
        const std::size_t id = script.number();
        if (id >= blocks.size()) return false;
        std::byte*& block = blocks[id];
        if (operation == 'm') block = *heap.allocate(script.number());
        if (operation == 'c') block = *allocate_zeroed(heap, 1, script.number());
        const std::size_t kept = operation == 't' ? script.number() : 0;
        if (operation == 't' && block != nullptr && !heap.trim(block, kept)) return false;
        if (operation == 'f' && !heap.free(std::exchange(block, nullptr))) return false;

        const std::array<std::size_t, 2> step{
            block == nullptr ? 0 : static_cast<std::size_t>(block - heap.region().data()), heap.stats().used};
        if (!results.write(std::as_bytes(std::span(step)))) return false;
    }
    return heap.check();
}

}  // namespace

bool run() {
    return run_on<FirstFitHeap>({"first-fit.bin", File::Mode::write}) &&
           run_on<TlsfHeap>({"tlsf.bin", File::Mode::write});
}
