#pragma once

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/mem/result.hpp"
#include "pbufkit/stack/address.hpp"

namespace pbufkit::detail {

/// The dynamic ports of RFC 6335.
inline constexpr std::uint32_t free_ports = 16384;
constexpr std::uint16_t free_port(std::uint32_t number) { return u16(49152 + number % free_ports); }

/// Who listens on which port. UDP and TCP share the code, so it does not know their handlers' types.
class PortTable {
public:
    static constexpr std::size_t storage_size(std::size_t count) { return Carver::array_size<Entry>(count); }

    PortTable(Carver& storage, std::size_t count) : entries_(storage.array<Entry>(count)) {}

    Status add(LocalPort wanted, void* handler, Error when_full) {
        if (wanted == any) return Error::out_of_range;
        const std::uint16_t port = wanted.value_or(any);
        Entry* vacant = nullptr;
        for (Entry& entry : entries_) {
            if (entry.handler == nullptr) {
                if (vacant == nullptr) vacant = &entry;
            } else if (entry.port == port) {
                return Error::port_in_use;
            }
        }
        if (vacant == nullptr) return when_full;
        *vacant = {handler, port};
        return {};
    }

    void remove(LocalPort port) {
        for (Entry& entry : entries_) {
            if (port != any && entry.port == port.value_or(any)) entry = {};
        }
    }

    [[nodiscard]] void* find(std::uint16_t port) const {
        void* fallback = nullptr;
        for (const Entry& entry : entries_) {
            if (entry.handler == nullptr) continue;
            if (entry.port == port) return entry.handler;
            if (entry.port == any) fallback = entry.handler;
        }
        return fallback;
    }

private:
    static constexpr std::uint16_t any = 0;

    struct Entry {
        void* handler = nullptr;
        std::uint16_t port = 0;
    };

    std::span<Entry> entries_;
};

}  // namespace pbufkit::detail
