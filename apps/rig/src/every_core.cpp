#include "rig/every_core.hpp"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

/// Adds up the progress of jobs that run side by side.
class JointProgress {
public:
    JointProgress(std::size_t jobs, const Progress& show) : done_(jobs), show_(show) {}

    void set(std::size_t job, double fraction) {
        if (!show_) return;
        const std::lock_guard lock(mutex_);
        total_ += fraction - std::exchange(done_[job], fraction);
        show_(total_ / static_cast<double>(done_.size()));
    }

private:
    std::mutex mutex_;
    std::vector<double> done_;
    double total_ = 0;
    const Progress& show_;
};

}  // namespace

std::size_t run_on_every_core(std::size_t count, const std::function<void(std::size_t, const Progress&)>& job,
                              const Progress& progress) {
    std::atomic<std::size_t> next = 0;
    JointProgress overall(count, progress);
    const auto work = [&] {
        for (std::size_t i = next++; i < count; i = next++) {
            job(i, [&](double done) { overall.set(i, done); });
            overall.set(i, 1);
            if (is_interrupted) return;
        }
    };
    std::vector<std::future<void>> workers;
    while (workers.size() + 1 < std::min<std::size_t>(std::thread::hardware_concurrency(), count)) {
        workers.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& worker : workers) worker.get();
    return std::min<std::size_t>(next, count);
}

}  // namespace pbufkit::app
