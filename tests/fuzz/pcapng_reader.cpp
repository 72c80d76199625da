#include "pbufkit/netif/detail/pcapng_reader.hpp"

#include <stdexcept>

#include "fuzz.hpp"
#include "pbufkit/detail/handles.hpp"

using namespace pbufkit;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size == 0) return 0;
    const detail::File file(fmemopen(const_cast<std::uint8_t*>(data), size, "r"));
    detail::PcapngReader reader(file.get());
    try {
        for (netif::Record record; reader.next(record) == detail::ReadResult::record;) {
            const std::vector<std::byte> copy(record.bytes.begin(), record.bytes.end());
            fuzz::require(copy.size() < size && record.time >= Time{} && record.time <= netif::end_of_time);
        }
    } catch (const std::runtime_error& damage) {
        fuzz::require(*damage.what() != '\0');
    }
    return 0;
}
