#include "inspect/firmware/object.hpp"

namespace pbufkit::app::inspect {

std::optional<std::uint32_t> Device::number(Address address, std::size_t size) const {
    const std::optional<std::uint32_t> value = memory.number(address, size);
    return value ? value : firmware.constants().number(address, size);
}

Object Device::at(const Type* type, Address address) const { return {*this, type, address}; }

Object Device::at(std::string_view tag, Address address) const { return at(firmware.record(tag), address); }

Object Device::variable(std::string_view name, std::string_view tag) const {
    const Variable* found = firmware.variable(name, tag);
    return found == nullptr ? Object(*this, nullptr, 0) : at(found->type, found->address);
}

Object Object::operator[](std::string_view member) const {
    const std::optional<Member> found = *this ? type_->find(member) : std::nullopt;
    return found ? Object(*device_, found->type, address_ + found->offset) : Object(*device_, nullptr, 0);
}

std::uint32_t Object::number() const {
    return *this ? device_->number(address_, std::min(type_->size, word_size)).value_or(0) : 0;
}

Object Object::target() const {
    const bool is_pointer = *this && type_->kind == Type::Kind::pointer;
    return device_->at(is_pointer ? std::string_view(type_->tag) : "", number());
}

std::vector<Object> Object::elements() const {
    std::vector<Object> elements;
    if (!is_readable() || type_->element == nullptr || type_->element->size == 0) return elements;
    const std::uint32_t step = type_->element->size;
    for (std::uint32_t index = 0; index < type_->size / step; ++index) {
        elements.emplace_back(*device_, type_->element, address_ + index * step);
    }
    return elements;
}

}  // namespace pbufkit::app::inspect
