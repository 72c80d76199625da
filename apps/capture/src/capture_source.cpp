#include "capture/capture_source.hpp"

#include <fmt/format.h>

#include "support/interrupt.hpp"

namespace pbufkit::app {

CaptureSource::CaptureSource(const CaptureInput& input, const Station& station, Progress progress)
    : input_(input),
      progress_(std::move(progress)),
      converter_(station),
      reader_(std::in_place, *input.file) {}

bool CaptureSource::start_next_pass() {
    const auto records = static_cast<Time::rep>(reader_->records_read());
    if (pass_ + 1 >= passes() || records == 0) return false;
    // The next pass follows after the mean gap between frames, so looping keeps the rate.
    const Time mean_gap = (now_ - pass_start_) / std::max<Time::rep>(records - 1, 1);
    const Time gap = pass_ + 1 == input_.loops ? input_.encore_after.value_or(mean_gap) : mean_gap;
    pass_start_ = now_ + std::min(gap, netif::end_of_time - now_);
    ++pass_;
    clock_ = {};
    reader_.emplace(*input_.file);
    return true;
}

Time CaptureSource::arrival_of(Time stamp) const {
    Time offset = std::max(stamp - epoch_, Time{});
    if (input_.speed != 1) {
        offset =
            Time{static_cast<Time::rep>(std::min(static_cast<double>(offset.count()) / input_.speed, 4e18))};
    }
    return std::max(now_, pass_start_ + std::min(offset, netif::end_of_time - pass_start_));
}

PBUFKIT_HOT_PATH bool CaptureSource::next(Arrival& arrival) {
    while (!reader_->next(record_)) {
        if (!start_next_pass()) return false;
    }
    stop_if_interrupted();
    if (arrivals_ == 0) epoch_ = record_.time;
    const Time before = std::exchange(now_, arrival_of(clock_.correct(record_.time, position())));
    if (now_ - before > longest_gap_) {
        cut_out_ += now_ - before - longest_gap_;
        ++gaps_shortened_;
    }
    arrival.time = now_ - cut_out_;
    arrival.number = ++arrivals_;
    arrival.wire_length = record_.length;
    arrival.kept_length = record_.bytes.size();
    arrival.link_type = record_.link_type;
    if (arrival.number % 4096 == 0 && progress_) {
        progress_((static_cast<double>(pass_) + reader_->fraction_read()) / static_cast<double>(passes()));
    }

    arrival.is_converted = converter_.convert(record_, arrival.frame);
    arrival.passes_filter = arrival.is_converted && input_.filter.accepts(arrival.frame);
    return true;
}

void CaptureSource::add_warnings(std::vector<std::string>& warnings) const {
    if (const std::optional<std::string> steps = clock_.warning()) warnings.push_back(*steps);
    if (gaps_shortened_ != 0)
        warnings.push_back("Shortened " + plural(gaps_shortened_, "silence") +
                           " of over an hour to one hour.");
    if (!reader_->was_cut_off()) return;
    warnings.push_back(fmt::format(
        "{} is cut off {}. Its {} were read.", input_.file->name(),
        reader_->ends_in_zeros() ? "and ends in zeros, as after a power cut" : "in the middle of a record",
        plural(reader_->records_read(), "whole record")));
}

}  // namespace pbufkit::app
