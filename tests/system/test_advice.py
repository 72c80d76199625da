"""`size` on firmware as people ship it: its verdicts, its suspects and the lines that it gives."""
import pathlib
import re

import pytest

from firmware_runs import Run, advised, lowered, run_all, statistics
from support import captures, frames
from support.frames import ACK, PSH, RST, SYN
from support.programs import DATA, SAMPLES

CASES = DATA / "field-cases"
RUNS = DATA / "firmware-runs"
RTOS = dict(MEM_ALIGNMENT=4, MEM_SIZE=32000, TCP_MSS=1460, PBUF_POOL_SIZE=32, MEMP_NUM_NETCONN=16, MEMP_NUM_NETBUF=16,
            MEMP_NUM_TCPIP_MSG_INPKT=32, TCPIP_MBOX_SIZE=32, DEFAULT_UDP_RECVMBOX_SIZE=16, MEMP_NUM_TCP_PCB=5)


def case(name):
    return [CASES / f"{name}.pcap", "--lwipopts", CASES / f"{name}.h"]


def size(pbufkit, timed_frames, *flags, **changes):
    """Times are in milliseconds."""
    pathlib.Path("opts.h").write_text("".join(f"#define {name} {value}\n" for name, value in (RTOS | changes).items()))
    name = captures.save(captures.pcap(sorted((int(time * 1000), frame) for time, frame in timed_frames)))
    return pbufkit.report("size", name, "--lwipopts=opts.h", "--ip=192.0.2.2", *flags)


def pasted(options, report):
    lines = "".join(f"#undef {name}\n#define {name} {value}\n" for name, value in advised(report).items())
    pathlib.Path("pasted.h").write_text(options.read_text() + lines)
    return "pasted.h"


def faults(pbufkit, options):
    problems = pbufkit.report("options", options)["problems"]
    return {each["message"].split(" (")[0] for each in problems if each["severity"] in ("error", "warning")}


def bundled(pbufkit, name):
    return Run(pbufkit.path, RUNS / name)


def check_healthy(run):
    assert (run.alone["verdict"], run.alone["suspects"]) == ("unknown", [])
    assert (run.measured["verdict"], run.measured["suspects"], run.too_small()) == ("enough", [], [])
    counted = {name for name, each in run.measured["options"].items() if each["measured"] is not None}
    assert lowered(run.measured) - {"IP_REASS_MAX_PBUFS"} <= counted  # The counters of two pools bound that one.


def check_starved(run):
    is_unseen = run.truth.get("other", {}).get("app_why") == "mem_malloc"  # The application's own call failed.
    assert not is_unseen or run.alone["verdict"] == "unknown"
    for report in [run.measured] + ([] if is_unseen else [run.alone]):
        assert report["verdict"] in ("short", "suspect") and report["suspects"][0] in run.truth["starved_of"]
        assert not lowered(report)
        for name in set(report["suspects"]) - {"leak", "TCP_WND"}:
            assert advised(report)[name] >= 2 * report["options"][name]["configured"]


def check(pbufkit, run):
    print(run.folder.name)
    assert not lowered(run.alone)
    (check_starved if run.firmware["starved"] else check_healthy)(run)
    options = run.folder / "lwipopts.h"
    assert faults(pbufkit, pasted(options, run.measured)) <= faults(pbufkit, options)
    for each in [*run.alone["options"].values(), *run.measured["options"].values()]:
        assert re.search(rf"\b{each['recommended']}\b", each["why"])


@pytest.mark.parametrize("name", sorted(folder.name for folder in RUNS.iterdir()))
def test_the_bundled_firmware(pbufkit, name):
    check(pbufkit, bundled(pbufkit, name))


@pytest.mark.release_only
def test_all_reference_firmware(pbufkit, shared):
    runs = run_all(pbufkit.path, shared / "data/firmware-runs")
    for run in runs:
        check(pbufkit, run)
    healthy = [run for run in runs if not run.firmware["starved"]]
    assert sum(run.times_the_need() <= 2 for run in healthy) >= 0.7 * len(healthy) > 0


def test_a_mailbox_has_no_counter_and_is_not_lowered(pbufkit):
    names = lowered(bundled(pbufkit, "bacnet_broadcast_queue").measured)
    assert {"PBUF_POOL_SIZE", "MEMP_NUM_NETBUF"} <= names and not any("MBOX" in name for name in names)


def test_an_outage_of_the_link_raises_nothing(pbufkit):
    report = bundled(pbufkit, "mqtt_link_outage").alone
    assert all(each["recommended"] == each["configured"] for each in report["options"].values())


def test_memory_errors_that_no_pool_explains_accuse_the_send_queue(pbufkit):
    run = bundled(pbufkit, "mqtt_telemetry")
    report = run.size("--stats=/dev/stdin", console=statistics(run.truth, tcp_failures=9))
    queue = report["options"]["TCP_SND_QUEUELEN"]
    assert report["suspects"] == ["TCP_SND_QUEUELEN"] and not lowered(report)
    assert advised(report)["MEMP_NUM_TCP_SEG"] >= queue["recommended"] >= 2 * queue["configured"]


@pytest.mark.parametrize("heap", [{"avail": 1000, "max": 500}, {"max": 0}, {"max": 10**6}],
                         ids=["another_build", "not_counted", "impossible"])
def test_statistics_that_cannot_be_right_lower_nothing(pbufkit, heap):
    run = bundled(pbufkit, "mqtt_telemetry")
    run.truth["heap"] |= heap
    assert run.measured["verdict"] != "enough" and not lowered(run.measured)


def test_a_driver_with_its_own_pool_is_not_cleared_without_its_flags(pbufkit):
    device = SAMPLES / "stm32-freertos"
    arguments = ["size", device / "capture.pcap", "--lwipopts", device / "lwipopts.h"]
    alone = pbufkit.report(*arguments)
    assert alone["verdict"] == "unknown" and alone["static_ram"]["probable_saving"] is None
    idle = {"heap": dict(avail=16000, max=84, err=0), "pools": {"PBUF_POOL": dict(avail=16, max=0, err=0)}}
    measured = pbufkit.report(*arguments, "--stats=/dev/stdin", input=statistics(idle).encode())
    assert measured["verdict"] == "unknown" and "--rx-buffers" in measured["verdict_reason"] and not lowered(measured)


def test_a_starved_device_captured_late_is_not_cleared(pbufkit):
    run = RUNS / "starved_heap_sender"
    report = pbufkit.report("size", run / "capture.pcap", "--lwipopts", run / "lwipopts.h", "--ip=192.0.2.2",
                            "--filter=tcp and tcp[tcpflags] & tcp-syn == 0")
    assert "began before" in str(report["assumptions"]) and report["verdict"] != "enough" and not lowered(report)


def test_a_need_above_its_limit_is_in_the_headline(pbufkit):
    device = SAMPLES / "lwip-device"
    arguments = ["size", device / "capture.pcap", "--lwipopts", device / "lwipopts.h", "--stats", device / "stats.txt",
                 "--connections=30"]
    heap = pbufkit.report(*arguments)["options"]["MEM_SIZE"]
    assert heap["recommended"] >= heap["need"] > heap["configured"]
    assert f"MEM_SIZE is 64000 and needs {heap['need']}" in " ".join(pbufkit(*arguments).stdout.split()[:30])


@pytest.mark.parametrize("name, flags, suspect, sign", [
    ("goes-deaf", [], "leak", "went_silent"),
    ("starved-sender", [], "MEM_SIZE", "window_not_filled"),
    ("tls-window", [], "TCP_WND", "window_stays_shut"),
    ("inpkt-below-mbox", ["--service-time=500us"], "MEMP_NUM_TCPIP_MSG_INPKT", None)])
def test_a_device_in_trouble_gets_a_suspect_and_nothing_is_lowered(pbufkit, name, flags, suspect, sign):
    report = pbufkit.report("size", *case(name), *flags, "--fail-on-drop", status=1)
    assert report["suspects"][0] == suspect and sign in [each["kind"] for each in report["signs"]] + [None]
    assert not lowered(report)
    assert suspect in pbufkit("size", *case(name), *flags).stdout.splitlines()[0]


def test_the_window_for_tls_comes_with_a_pool_that_holds_it(pbufkit):
    report = pbufkit.report("size", *case("tls-window"))
    assert advised(report)["TCP_WND"] > 16384 + 2048 and not faults(pbufkit, pasted(CASES / "tls-window.h", report))


def test_a_capture_of_light_traffic_lowers_nothing(pbufkit):
    report = pbufkit.report("size", *case("shrinks-heap"))
    assert report["verdict"] == "unknown" and not lowered(report)


def test_light_use_keeps_the_windows_and_the_buffers_to_fill_them(pbufkit):
    run = bundled(pbufkit, "mqtt_telemetry")
    wide = ["--tcp-window=23360", "--tcp-send-buffer=11680", "--stats=/dev/stdin"]
    report = run.size(*wide, console=statistics(run.truth))
    sizes = advised(report)
    assert {"MEM_SIZE", "PBUF_POOL_SIZE"} <= lowered(report) and not {"TCP_WND", "TCP_SND_BUF"} & set(sizes)
    assert sizes["PBUF_POOL_SIZE"] > 16 and sizes["MEM_SIZE"] >= 8 * 1540


def test_the_device_is_the_station_that_fits_the_options(pbufkit):
    assert pbufkit.report("size", *case("wrong-station"))["device"] == "198.51.100.57"


def test_stations_that_fit_equally_well_are_listed(pbufkit):
    answer = frames.tcp(0, 1, SYN | ACK, back=True)
    twin = frames.replaced(frames.replaced(answer, 29, b"\3"), 11, b"\3")
    name = captures.save(captures.pcap(captures.evenly([frames.tcp(0, 0, SYN), answer, twin])))
    report = pbufkit.report("size", name, "--lwipopts", CASES / "shrinks-heap.h")
    assert report["verdict"] == "unknown" and "192.0.2.2, 192.0.2.3" in report["verdict_reason"]


def test_sizes_in_a_missing_header_give_no_verdict(pbufkit):
    report = pbufkit.report("size", SAMPLES / "lwip-device/capture.pcap", "--lwipopts", CASES / "missing-common.h")
    assert report["verdict"] == "unknown" and "-I" in report["verdict_reason"]


def test_a_value_that_was_not_read_gets_no_line(pbufkit):
    arguments = ["size", SAMPLES / "lwip-device/capture.pcap", "--lwipopts", CASES / "missing-common.h"]
    heap = pbufkit.report(*arguments)["options"]["MEM_SIZE"]
    assert heap["need"] > heap["configured"] and not heap["certain"] and "#define" not in pbufkit(*arguments).stdout


def clients(count, refused=0, unanswered=0):
    timed = []
    for n in range(count + refused + unanswered):
        ports = (2000 + n, 502)
        timed.append((n, frames.tcp(0, 0, SYN, ports=ports)))
        if n >= count + refused:
            timed.append((n + 1000, frames.tcp(0, 0, SYN, ports=ports)))
            continue
        timed += [
            (n + 0.2, frames.tcp(0, 1, SYN | ACK, ports=ports, back=True)),
            (n + 0.4, frames.tcp(1, 1, ports=ports)),
        ]
        if n >= count:
            timed.append((n + 0.6, frames.tcp(1, 1, RST | ACK, ports=ports, back=True)))
    return timed


@pytest.mark.parametrize("traffic, tight, roomy", [
    (clients(3, refused=2), {"MEMP_NUM_NETCONN": 4}, {}),
    (clients(2, refused=3), {"DEFAULT_ACCEPTMBOX_SIZE": 2}, {"DEFAULT_ACCEPTMBOX_SIZE": 8}),
    (clients(3, unanswered=2), {"MEMP_NUM_TCP_PCB": 3}, {"MEMP_NUM_TCP_PCB": 6})])
def test_a_sign_accuses_only_a_limit_that_was_near(pbufkit, traffic, tight, roomy):
    ((option, _),) = tight.items()
    report = size(pbufkit, traffic, **tight)
    assert (report["verdict"], report["suspects"]) == ("suspect", [option])
    assert report["options"][option]["recommended"] > 5 and report["signs"][0]["count"] >= 2
    calm = size(pbufkit, traffic, **roomy)
    assert (calm["verdict"], calm["suspects"]) == ("unknown", []) and calm["signs"] == report["signs"]


def answer(size_of_data=8):
    return frames.ip(
        frames.UDP, (7).to_bytes(2, "big") + (40000).to_bytes(2, "big") + bytes(4 + size_of_data), back=True
    )


def test_one_burst_that_overflows_is_noticed(pbufkit):
    timed = [(n * 0.2, frames.udp(bytes(100))) for n in range(12)] + [(5 + 2 * n, answer()) for n in range(4)]
    report = size(pbufkit, timed, DEFAULT_UDP_RECVMBOX_SIZE=3)
    assert report["suspects"] == ["DEFAULT_UDP_RECVMBOX_SIZE"] and report["signs"][0]["count"] == 8
    assert report["options"]["DEFAULT_UDP_RECVMBOX_SIZE"]["recommended"] >= 12


@pytest.mark.parametrize("is_answered", [lambda n: n % 50 != 7, lambda n: n % 10 == 9], ids=["lossy", "every_tenth"])
def test_a_steady_stream_that_is_not_all_answered_is_no_suspect(pbufkit, is_answered):
    timed = [(10 * n, frames.udp(bytes(100))) for n in range(500)]
    timed += [(10 * n + 0.5, answer()) for n in range(500) if is_answered(n)]
    assert size(pbufkit, timed, MEMP_NUM_NETBUF=2)["suspects"] == []


def test_a_loss_that_shows_only_as_duplicate_acks_takes_segments(pbufkit):
    data = [frames.tcp(1 + 1000 * n, 1, ACK | PSH, bytes(1000), (2000, 502)) for n in range(5)]
    acks = [frames.tcp(1, number, ports=(2000, 502), back=True) for number in (1, 1, 1, 1, 5001)]
    timed = clients(1) + [(2 + n, frame) for n, frame in enumerate(data + acks[:4] + data[:1] + acks[4:])]
    report = size(pbufkit, timed)
    assert report["options"]["MEMP_NUM_TCP_SEG"]["estimate"] == 4 and report["suspects"] == []
    assert [(each["kind"], each["count"]) for each in report["signs"]] == [("retransmission", 1)]


def test_a_drivers_own_pool_and_ring_are_sized(pbufkit):
    """The stream stops when the heap is full, as the driver reclaims only a full ring."""
    stream = [(0, frames.udp(b"go"))] + [(1 + n, answer(1400)) for n in range(5)]
    options = size(pbufkit, stream, "--rx-buffers=12", "--rx-ring=4", "--tx-ring=8", MEM_SIZE=8000)["options"]
    assert options["RX_POOL"]["configured"] == 12 and options["RX_POOL"]["need"] > 4
    assert options["PBUF_POOL_SIZE"]["need"] == 0 and options["MEM_SIZE"]["recommended"] >= 9 * 1480


def test_without_writes_both_kinds_are_allowed_for(pbufkit):
    run = DATA / "lwip-runs/http_stall_abort_large"
    either, copy, no_copy = (pbufkit.report("size", run / "capture.pcap", "--lwipopts", run / "lwipopts.h", *flags)
                             for flags in ([], ["--writes=copy"], ["--writes=no-copy"]))
    for name, each in either["options"].items():
        assert each["ceiling"] >= max(other["options"][name]["ceiling"] for other in (copy, no_copy))
