#include "rig/sizing.hpp"

#include "analysis/wording.hpp"
#include "rig/every_core.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

using namespace std::chrono_literals;

/// Which frames are lost, and when the link drops, changes a peak. So there are several worse days.
constexpr std::size_t worse_days = 3;
constexpr std::size_t most_proofs = 12;
constexpr std::uint64_t least_heap = 512;
constexpr std::uint64_t heap_step = 4;
constexpr std::size_t tcp_frame_headers = 54;
/// In a larger heap, lwIP gives each block a larger header.
constexpr std::uint64_t largest_small_heap = 64000;

using Days = std::vector<Hardship>;

Days days_worse_than(const Report& report) {
    const Time busy = report.traffic ? report.traffic->elapsed : report.duration;
    Days days;
    for (std::size_t i = 1; i <= worse_days; ++i) {
        const Time start =
            std::chrono::floor<std::chrono::milliseconds>(busy * static_cast<int>(i) / (int{worse_days} + 1));
        days.push_back({2, 0.01, {start, 3s}, i - 1});
    }
    return days;
}

/// What lwIP's init.c refuses to compile without.
void add_least(const LwipBuild& build, const LwipBuild::Limit& limit, SizedOption& option) {
    const std::size_t headers = build.option("PBUF_LINK_ENCAPSULATION_HLEN") +
                                build.option("PBUF_LINK_HLEN") + (build.option("LWIP_IPV6") != 0 ? 60 : 40);
    const std::size_t buffer = build.option("PBUF_POOL_BUFSIZE");
    const bool has_tcp = build.option("LWIP_TCP") != 0;
    const auto demand = [&](std::uint64_t least, const char* why) {
        std::tie(option.least, option.why_least) = std::pair(least, why);
    };
    demand(limit.kind == LwipLimit::Kind::heap ? least_heap : 1, "");
    if (limit.name == "TCP_SEG") demand(build.option("TCP_SND_QUEUELEN"), "lwIP demands TCP_SND_QUEUELEN");
    if (limit.name == "PBUF_POOL" && has_tcp && buffer > headers)
        demand(detail::divide_up(build.option("TCP_WND"), buffer - headers), "lwIP demands room for TCP_WND");
    if (limit.name == "SYS_TIMEOUT")
        demand(limit.configured, "a missing timer stops lwIP, so it is not lowered");
    // A build that is below what lwIP demands has turned its checks off.
    option.least = std::min(option.least, option.configured.value_or(UINT64_MAX));
}

std::vector<SizedOption> options_of(const LwipBuild& build) {
    std::vector<SizedOption> options;
    for (const LwipBuild::Limit& limit : build.limits) {
        // Pools that come from lwIP's own heap are sized with that.
        const bool is_in_heap = limit.kind == LwipLimit::Kind::pool && build.limits[0].is_bounded;
        if (!limit.is_bounded && (is_in_heap || limit.name == "SYS_TIMEOUT")) continue;
        if (std::ranges::count(options, limit.option, &SizedOption::name) != 0) continue;
        SizedOption& option = options.emplace_back(SizedOption{limit.option});
        if (limit.is_bounded) option.configured = limit.configured;
        add_least(build, limit, option);
    }
    return options;
}

/// Here a thread takes no time, but on a board others keep lwIP's from the processor. Every peer may then
/// send a window and one more frame, and all of that waits.
void allow_for_full_windows(const LwipBuild& build, std::uint64_t connections,
                            std::vector<SizedOption>& options) {
    if (build.option("NO_SYS") != 0 || connections == 0) return;
    const std::uint64_t frames =
        connections * (detail::divide_up(build.option("TCP_WND"), build.option("TCP_MSS")) + 1);
    const LwipBuild::Limit& receive_pool = build.limits[static_cast<std::size_t>(Resource::pbuf_pool)];
    const std::size_t buffers_each = receive_pool.name == "PBUF_POOL"
                                         ? detail::divide_up(build.option("TCP_MSS") + tcp_frame_headers,
                                                             build.option("PBUF_POOL_BUFSIZE"))
                                         : 1;
    for (SizedOption& option : options) {
        if (option.name == receive_pool.option) option.for_windows = frames * buffers_each;
        if (option.name == "MEMP_NUM_TCPIP_MSG_INPKT" || option.name == "TCPIP_MBOX_SIZE")
            option.for_windows = frames;
    }
}

void add_peaks(const Report& run, Sizes& peaks) {
    for (const Usage& usage : run.memory.usage) {
        std::uint64_t& peak = peaks[words_for(usage.peak).setting];
        peak = std::max<std::uint64_t>(
            peak, usage.peak.resource == Resource::heap ? run.memory.heap.extent : usage.peak.used);
    }
}

std::uint64_t with_margin(std::string_view option, std::uint64_t peak, std::uint64_t fraction) {
    const std::uint64_t size = peak + detail::divide_up(peak, fraction);
    return option == "MEM_SIZE" ? detail::align_up(size, heap_step) : size;
}

class Sizer {
public:
    Sizer(const Settings& settings, const RunOnDay& run, const Progress& progress)
        : settings_(settings), run_(run), progress_(progress) {}

    SizingReport size(const Keeps& keeps) {
        report_.ample = measure({}, {.keeps = keeps, .progress = progress_});
        report_.verdict = judge(report_.ample);
        if (!report_.verdict.is_enough()) return report_;
        const Days worse = days_worse_than(report_.ample);
        report_.worse_day = worse[worse_days / 2];
        if (!measure_worse_days(worse, keeps)) return report_;

        report_.options = options_of(report_.ample.lwip);
        allow_for_full_windows(report_.ample.lwip, report_.for_worse_day.peaks["MEMP_NUM_TCP_PCB"],
                               report_.options);
        Days all = worse;
        all.insert(all.begin(), Hardship{});
        try_as_configured(all);
        prove(report_.for_traffic, {Hardship{}}, false);
        prove(report_.for_worse_day, all, true);
        report_.verdict = decide(report_.as_configured.has_value(), doubts());
        return report_;
    }

private:
    /// With ample memory, a shortage shows a need that has no end.
    static RunVerdict judge(const Report& run) {
        if (const std::optional<Doubt> misconduct = misconduct_in(run)) return {Mood::suspect, *misconduct};
        if (!run.memory.first_failure) return verdict_on(run);
        const Snapshot& full = run.memory.first_failure->snapshot;
        return {Mood::suspect,
                {"the application used up even " + plural(full.capacity, words_for(full).unit) + " of " +
                     words_for(full).phrase,
                 "See who held them, and put a bound on that"}};
    }

    [[nodiscard]] Report measure(const Hardship& day, const RunOutputs& outputs) const {
        Settings ample = settings_;
        ample.lwip.is_ample = true;
        ample.lwip.sizes = {{"MEM_SIZE", largest_small_heap}};
        Report run = run_(day, ample, outputs);
        ample.lwip.sizes = {};
        if (run.memory.of(Resource::heap).failures != 0) run = run_(day, ample, outputs);
        run.settings.lwip.sizes = {};
        return run;
    }

    /// With no sizes, memory is ample.
    std::vector<Report> run_on(const Days& days, const std::optional<Sizes>& sizes) {
        Settings settings = settings_;
        settings.lwip.sizes = sizes.value_or(Sizes{});
        std::vector<Report> reports(days.size());
        const auto run_one = [&](std::size_t i, const Progress& progress) {
            reports[i] = sizes ? run_(days[i], settings, {.progress = progress})
                               : measure(days[i], {.progress = progress});
        };
        run_on_every_core(days.size(), run_one, progress_);
        stop_if_interrupted();
        return reports;
    }

    /// On such a day some clients may give up. That is no doubt about what the others needed.
    bool measure_worse_days(const Days& days, const Keeps& keeps) {
        add_peaks(report_.ample, report_.for_traffic.peaks);
        report_.for_worse_day.peaks = report_.for_traffic.peaks;
        const std::vector<Report> runs = run_on(days, std::nullopt);
        for (std::size_t i = 0; i < runs.size(); ++i) {
            add_peaks(runs[i], report_.for_worse_day.peaks);
            if (judge(runs[i]).kind != Mood::suspect) continue;
            report_.verdict = judge(runs[i]);
            report_.its_day = days[i];
            report_.ample = measure(days[i], {.keeps = keeps});
            return false;
        }
        return true;
    }

    void try_as_configured(const Days& days) {
        const std::vector<Report> runs = run_on(days, Sizes{});
        report_.as_configured = runs[0].memory.first_failure;
        report_.ram_configured = runs[0].lwip.buffer_ram();
        report_.is_short_on_worse_day =
            std::ranges::any_of(runs, [](const Report& run) { return run.memory.failures() != 0; });
    }

    /// What the traffic never used stays as it is, since other traffic may.
    void prove(ProvedSizes& lines, const Days& days, bool has_margin) {
        for (const SizedOption& option : report_.options) {
            const std::uint64_t peak = lines.peaks[option.name];
            const std::uint64_t need =
                has_margin ? std::max(with_margin(option.name, peak, 4), option.for_windows) : peak;
            if (peak != 0) lines.sizes[option.name] = std::max(need, option.least);
            if (peak == 0 && option.configured) lines.sizes[option.name] = *option.configured;
        }
        for (std::size_t proofs = 0; proofs < most_proofs && lines.runs == 0; ++proofs) {
            const Sizes tried = lines.sizes;
            const std::vector<Report> runs = run_on(days, tried);
            lines.ram = runs[0].lwip.buffer_ram();
            const auto holds = [](const Report& run) {
                return run.memory.failures() == 0 && !misconduct_in(run) && run.error.empty();
            };
            if (std::ranges::all_of(runs, holds) && verdict_on(runs[0]).is_enough()) lines.runs = runs.size();
            for (const Report& run : runs) raise_what_failed(run, tried, lines.sizes);
        }
    }

    /// A smaller heap places its last block differently, and then the run may take another course.
    static void raise_what_failed(const Report& run, const Sizes& tried, Sizes& next) {
        for (const Usage& usage : run.memory.usage) {
            const auto size = tried.find(words_for(usage.peak).setting);
            if (usage.failures != 0 && size != tried.end())
                next[size->first] = with_margin(size->first, std::max<std::uint64_t>(size->second, 1), 16);
        }
    }

    [[nodiscard]] std::vector<Doubt> doubts() const {
        if (report_.for_traffic.runs != 0 && report_.for_worse_day.runs != 0) return {};
        return {{"the measured sizes did not hold when they were tried",
                 "Check that the application uses no real time or randomness, so that its runs repeat"}};
    }

    const Settings& settings_;
    const RunOnDay& run_;
    const Progress& progress_;
    SizingReport report_;
};

}  // namespace

SizingReport size_by_running(const Settings& settings, const RunOnDay& run, const Keeps& keeps,
                             const Progress& progress) {
    return Sizer(settings, run, progress).size(keeps);
}

}  // namespace pbufkit::app
