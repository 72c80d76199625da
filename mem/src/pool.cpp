#include "pbufkit/mem/pool.hpp"

#include "pbufkit/detail/observed_pool.hpp"

namespace pbufkit {
namespace {

/// The inverse of an odd number modulo 2^N. Each Newton step doubles the bits that are right, from 3.
std::size_t inverse_of(std::size_t odd) {
    std::size_t inverse = odd;
    for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
    return inverse;
}

}  // namespace

void Pool::assign(std::span<std::byte> storage, const Config& config) {
    if (count_ != 0 || config.slot_size == 0) return;
    if (!detail::is_valid_geometry(config.slot_size, config.alignment)) return;
    slot_size_ = config.slot_size;
    alignment_ = config.alignment;
    if (config.count > detail::max_region_size / (stride(config) + sizeof(Link))) return;
    if (config.count == 0 || storage.size() < storage_size(config)) return;

    count_ = config.count;
    stride_ = stride(config);
    stride_shift_ = static_cast<std::uint8_t>(std::countr_zero(stride_));
    stride_inverse_ = inverse_of(stride_ >> stride_shift_);
    slots_ = detail::align_up(storage.data(), config.alignment);
    links_ = reinterpret_cast<Link*>(detail::align_up(slots_ + count_ * stride_, alignof(Link)));
    for (Link index = 0; index < count_; ++index) links_[index] = std::exchange(head_, index);
    detail::poison(slots_, region().size());
}

Status Pool::allocate_all(std::span<std::byte*> slots) {
    const Status enough = require(slots.size());
    if (enough) {
        for (std::byte*& slot : slots) slot = *allocate();
    }
    return enough;
}

void Pool::preview(detail::FunctionRef<bool(std::byte*)> visit) const {
    for (Link index = head_; index != end_of_list && visit(slots_ + index * stride_);) index = links_[index];
}

Status Pool::refuse(const void* slot) {
    if (slot == nullptr) return {};
    Error kind = Error::foreign_pointer;
    if (detail::offset_from(slots_, slot) < region().size()) {
        kind = index_of(slot) < count_ ? Error::double_free : Error::interior_pointer;
    }
    ++illegal_frees_;
    handler_({.kind = kind, .pointer = slot});
    return kind;
}

void Pool::walk(BlockVisitor visit) const {
    for (std::size_t index = 0; index < count_; ++index) {
        visit({index * stride_, slot_size_, links_[index] == taken});
    }
}

bool Pool::check() const {
    std::size_t listed = 0;
    for (Link index = head_; index != end_of_list; index = links_[index]) {
        if (index >= count_ || ++listed > count_) return false;
    }
    std::size_t marked = 0;
    for (std::size_t index = 0; index < count_; ++index) marked += links_[index] == taken ? 1 : 0;
    return marked == used_ && listed == available();
}

detail::ObservedPool::ObservedPool(Carver& storage, const Pool::Config& config, Resource resource,
                                   Observer* observer)
    : pool_(storage.bytes(Pool::storage_size(config)), config), observer_(observer), resource_(resource) {}

std::byte* detail::ObservedPool::try_take(Holder holder) { return require(1) ? take(holder) : nullptr; }

Status detail::ObservedPool::require_observed(std::size_t count) {
    const Status enough =
        count == 0 || observer_->permit(resource_) ? pool_.require(count) : Error::pool_empty;
    if (!enough) observer_->on_shortage(resource_, Shortage::exhausted);
    return enough;
}

}  // namespace pbufkit
