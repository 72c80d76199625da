// A typed view of the target's memory.
#pragma once

#include "inspect/firmware/firmware.hpp"

namespace pbufkit::app::inspect {

class Object;

/// A firmware, and the memory of a device that runs it.
struct Device {
    const Firmware& firmware;
    const Memory& memory;

    /// From the image, or else from the firmware's constants.
    [[nodiscard]] std::optional<std::uint32_t> number(Address address, std::size_t size = word_size) const;
    [[nodiscard]] Object at(const Type* type, Address address) const;
    [[nodiscard]] Object at(std::string_view tag, Address address) const;
    /// As `Firmware::variable` finds it.
    [[nodiscard]] Object variable(std::string_view name, std::string_view tag = {}) const;
};

/// What this build of lwIP does not have, and what a null pointer points to, is an object that is false. Its
/// members are false too and its number is 0, so one walk serves every release and every set of options.
class Object {
public:
    Object(const Device& device, const Type* type, Address address)
        : device_(&device), type_(type), address_(address) {}

    explicit operator bool() const { return type_ != nullptr && address_ != 0; }
    [[nodiscard]] Address address() const { return address_; }
    /// It must not be false.
    [[nodiscard]] const Type& type() const { return *type_; }
    [[nodiscard]] bool is_readable() const { return *this && device_->memory.has(address_, type_->size); }

    Object operator[](std::string_view member) const;
    /// Of a number or a pointer. Of anything larger, its first word.
    [[nodiscard]] std::uint32_t number() const;
    /// The structure that a pointer points to.
    [[nodiscard]] Object target() const;
    [[nodiscard]] std::vector<Object> elements() const;

private:
    const Device* device_;
    const Type* type_;
    Address address_;
};

}  // namespace pbufkit::app::inspect
