#include "model/reassembly_model.hpp"

namespace pbufkit::app::lwip {

ReassemblyModel::Whole ReassemblyModel::remove(StepId step, Position datagram) {
    script_.release(step, bounds_, datagram->record);
    for (const BlockName token : datagram->tokens) script_.release(step, bounds_, token);
    buffers_ -= datagram->tokens.size();
    Whole whole = std::move(datagram->whole);
    by_key_.erase(datagram->key);
    oldest_first_.erase(datagram);
    return whole;
}

void ReassemblyModel::discard(StepId step, Position datagram) {
    for (const BlockName buffer : remove(step, datagram).buffers) script_.release(step, bounds_, buffer);
}

bool ReassemblyModel::make_room(StepId step, const Key& key, std::size_t buffers) {
    const auto fits = [&] {
        return buffers_ + buffers <= target_.reassembly_buffers &&
               (by_key_.contains(key) || by_key_.size() < target_.reassembly_datagrams);
    };
    while (obeys_limits_ && !fits()) {
        auto victim = oldest_first_.begin();
        if (victim != oldest_first_.end() && victim->key == key) ++victim;
        if (victim == oldest_first_.end()) return false;
        discard(step, victim);
    }
    return true;
}

std::optional<ReassemblyModel::Whole> ReassemblyModel::add(StepId step, const netif::Headers& headers) {
    const wire::FragmentHeader& fragment = headers.fragment;
    const Key key{headers.source(), headers.destination(), fragment.identification, fragment.next_header};
    if (target_.reassembly_datagrams == 0 || !make_room(step, key, script_[step].buffers)) {
        return std::nullopt;
    }
    if (!by_key_.contains(key)) {
        by_key_[key] =
            oldest_first_.insert(oldest_first_.end(), {key, script_.now() + age_, script_.new_block()});
        script_.allocate(step, bounds_, oldest_first_.back().record, Resource::reassdata, Holder::reassembly);
    }
    const Position datagram = by_key_[key];
    if (!datagram->offsets.insert(fragment.offset).second) return std::nullopt;

    script_[step].keeps_buffers |= bounds_;
    for (std::uint32_t i = 0; i < script_[step].buffers; ++i) {
        script_.hold(step, bounds_, datagram->whole.buffers.emplace_back(script_[step].first_buffer + i),
                     Holder::reassembly);
        script_.allocate(step, bounds_, datagram->tokens.emplace_back(script_.new_block()),
                         Resource::fragments, Holder::reassembly);
        ++buffers_;
    }
    datagram->received += headers.transport_length;
    if (fragment.offset == 0) datagram->whole.flow = headers.flow();
    if (!fragment.more_fragments) datagram->whole.length = fragment.offset + headers.transport_length;
    if (datagram->received < datagram->whole.length) return std::nullopt;
    return remove(step, datagram);
}

void ReassemblyModel::expire() {
    while (!oldest_first_.empty() && oldest_first_.front().expires <= script_.now()) {
        discard(script_.add_step({}), oldest_first_.begin());
    }
}

}  // namespace pbufkit::app::lwip
