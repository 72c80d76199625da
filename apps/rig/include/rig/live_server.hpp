#pragma once

#include "boards/any_heap.hpp"
#include "pbufkit/mem/libc_heap.hpp"
#include "pbufkit/netif/interface.hpp"
#include "pbufkit/netif/run_loop.hpp"
#include "rig/frame_files.hpp"
#include "rig/rig.hpp"

namespace pbufkit::app {

struct LiveOptions {
    Time duration = never;
    std::string recording{};
    Keeps keeps{};
    bool strict_checksums = false;
    /// Called a few times a second.
    std::function<void(Rig& rig, Time now)> on_tick{};
};

/// A board on a real interface and the real clock.
class LiveServer final : private BoardListener, private netif::RunLoop::Receiver {
public:
    LiveServer(netif::RunLoop& loop, netif::Interface& interface, const Settings& settings,
               const LiveOptions& options);

    /// Until the loop is stopped. If the interface or the recording fails, `Report::error` says why.
    Report run();

private:
    Store& store() override { return store_; }
    void advance(Time now) override;
    void receive(const netif::Frame& frame) override;
    [[nodiscard]] Time next_deadline() const override;
    [[nodiscard]] bool needs_whole_frames() const override { return true; }
    void on_sent(wire::Bytes frame, Time now) override;

    netif::RunLoop& loop_;
    netif::Interface& interface_;
    const LiveOptions& options_;
    Rig rig_;
    FrameFiles files_;
    // An interface reads into a store, and sends its packets. The board's own is out of reach.
    static constexpr StoreConfig one_frame{
        .pool_size = 1, .pool_bufsize = 65532, .descriptors = 0, .references = 1};
    LibcHeap no_heap_{{}};
    Storage storage_{Store::storage_size(one_frame)};
    Store store_{no_heap_, storage_.bytes(), one_frame};
    Time epoch_{};
    Time now_{};
    Time next_tick_{};
};

}  // namespace pbufkit::app
