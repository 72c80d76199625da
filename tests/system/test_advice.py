"""`size` on firmware as people ship it: its verdicts, its suspects and the lines that it gives."""
import pathlib
import re

import pytest

from firmware_runs import run_all
from support import captures, frames
from support.frames import ACK, PSH, RST, SYN
from support.programs import DATA, SAMPLES

CASES = DATA / "field-cases"
RTOS = dict(MEM_ALIGNMENT=4, MEM_SIZE=32000, TCP_MSS=1460, PBUF_POOL_SIZE=32, MEMP_NUM_NETCONN=16, MEMP_NUM_NETBUF=16,
            MEMP_NUM_TCPIP_MSG_INPKT=32, TCPIP_MBOX_SIZE=32, DEFAULT_UDP_RECVMBOX_SIZE=16, MEMP_NUM_TCP_PCB=5)


def case(name):
    return [CASES / f"{name}.pcap", "--lwipopts", CASES / f"{name}.h"]


def size(pbufkit, timed_frames, *flags, **changes):
    """Times are in milliseconds."""
    pathlib.Path("opts.h").write_text("".join(f"#define {name} {value}\n" for name, value in (RTOS | changes).items()))
    name = captures.save(captures.pcap(sorted((int(time * 1000), frame) for time, frame in timed_frames)))
    return pbufkit.report("size", name, "--lwipopts=opts.h", "--ip=192.0.2.2", *flags)


def pasted(options, advised):
    lines = "".join(f"#undef {name}\n#define {name} {value}\n" for name, value in advised.items())
    pathlib.Path("pasted.h").write_text(options.read_text() + lines)
    return "pasted.h"


def faults(pbufkit, options):
    problems = pbufkit.report("options", options)["problems"]
    return [each["message"] for each in problems if each["severity"] in ("error", "warning")]


def check(pbufkit, runs):
    healthy = [run for run in runs if not run.firmware["starved"]]
    assert 0 < len(healthy) < len(runs)
    for run in runs:
        name, report = run.folder.name, run.report
        assert faults(pbufkit, pasted(run.folder / "lwipopts.h", run.advised)) == [], name
        for each in report["options"].values():
            assert re.search(rf"\b{each['recommended']}\b", each["why"]), name
        if run in healthy:
            assert (report["verdict"], report["suspects"], run.too_small()) == ("enough", [], []), name
            continue
        assert report["verdict"] in ("short", "suspect") and report["suspects"][0] in run.truth["starved_of"], name
        assert all(each["recommended"] >= each["configured"] for each in report["options"].values()), name
        assert all(run.advised[each] >= 2 * report["options"][each]["configured"] for each in report["suspects"]), name
    assert sum(run.times_the_need() <= 2 for run in healthy) >= 0.8 * len(healthy)


def test_the_bundled_firmware(pbufkit):
    check(pbufkit, run_all(pbufkit.path, DATA / "firmware-runs"))


@pytest.mark.release_only
def test_all_reference_firmware(pbufkit, shared):
    check(pbufkit, run_all(pbufkit.path, shared / "data/firmware-runs"))


@pytest.mark.parametrize("name, flags, suspect, sign", [
    ("goes-deaf", [], "leak", "went_silent"),
    ("starved-sender", [], "MEM_SIZE", "window_not_filled"),
    ("tls-window", [], "TCP_WND", "window_stays_shut"),
    ("inpkt-below-mbox", ["--service-time=500us"], "MEMP_NUM_TCPIP_MSG_INPKT", None)])
def test_a_device_in_trouble_gets_a_suspect_and_nothing_is_lowered(pbufkit, name, flags, suspect, sign):
    report = pbufkit.report("size", *case(name), *flags, "--fail-on-drop", status=1)
    assert report["suspects"][0] == suspect and sign in [each["kind"] for each in report["signs"]] + [None]
    assert all(each["recommended"] >= each["configured"] for each in report["options"].values())
    assert suspect in pbufkit("size", *case(name), *flags).stdout.splitlines()[0]


def test_the_window_for_tls_comes_with_a_pool_that_holds_it(pbufkit):
    advised = {
        name: each["recommended"] for name, each in pbufkit.report("size", *case("tls-window"))["options"].items()
    }
    assert advised["TCP_WND"] > 16384 + 2048 and faults(pbufkit, pasted(CASES / "tls-window.h", advised)) == []


def test_light_traffic_keeps_one_send_buffer_and_the_defaults(pbufkit):
    options = pbufkit.report("size", *case("shrinks-heap"))["options"]
    advised = {name: each["recommended"] for name, each in options.items()}
    assert 4 * 1540 <= advised["MEM_SIZE"] < 16384 and options["MEMP_NUM_TCP_PCB"]["floor"] == 1
    assert (advised["MEMP_NUM_UDP_PCB"], advised["MEMP_NUM_REASSDATA"], advised["IP_REASS_MAX_PBUFS"]) == (4, 5, 10)
    assert faults(pbufkit, pasted(CASES / "shrinks-heap.h", advised)) == []


def test_smaller_windows_are_a_choice_of_their_own(pbufkit):
    text = (CASES / "shrinks-heap.h").read_text().replace("5840", "23360").replace(" 17", " 64").replace(" 34", " 64")
    pathlib.Path("wide.h").write_text(text.replace("MEM_SIZE 16384", "MEM_SIZE 80000"))
    report = pbufkit.report("size", CASES / "shrinks-heap.pcap", "--lwipopts=wide.h")
    (choice,) = report["choices"]
    advised = {name: each["recommended"] for name, each in report["options"].items()}
    assert advised["MEM_SIZE"] >= 16 * 1540 and "TCP_WND" not in advised and choice["options"]["TCP_WND"] == 5840
    smaller = pasted(pathlib.Path("wide.h"), advised | choice["options"])
    assert faults(pbufkit, smaller) == []
    assert pbufkit.report("options", smaller)["static_ram"] == report["static_ram"]["recommended"] - choice["saves"]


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
    assert calm["verdict"] == "enough" and calm["signs"] == report["signs"]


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
    assert size(pbufkit, timed, MEMP_NUM_NETBUF=2)["verdict"] == "enough"


def test_a_loss_that_shows_only_as_duplicate_acks_takes_segments(pbufkit):
    data = [frames.tcp(1 + 1000 * n, 1, ACK | PSH, bytes(1000), (2000, 502)) for n in range(5)]
    acks = [frames.tcp(1, number, ports=(2000, 502), back=True) for number in (1, 1, 1, 1, 5001)]
    timed = clients(1) + [(2 + n, frame) for n, frame in enumerate(data + acks[:4] + data[:1] + acks[4:])]
    report = size(pbufkit, timed)
    assert report["options"]["MEMP_NUM_TCP_SEG"]["estimate"] == 4 and report["verdict"] == "enough"
    assert [(each["kind"], each["count"]) for each in report["signs"]] == [("retransmission", 1)]


def test_a_drivers_own_pool_and_ring_are_sized(pbufkit):
    stream = [(0, frames.udp(b"go"))] + [(1 + n, answer(1400)) for n in range(50)]
    options = size(pbufkit, stream, "--rx-buffers=12", "--rx-ring=4", "--tx-ring=8")["options"]
    assert options["RX_POOL"]["configured"] == 12 and options["RX_POOL"]["recommended"] >= 4 + 4
    assert options["PBUF_POOL_SIZE"]["recommended"] == 16 and options["MEM_SIZE"]["recommended"] >= 9 * 1480


def test_without_writes_both_kinds_are_allowed_for(pbufkit):
    run = DATA / "lwip-runs/http_stall_abort_large"
    either, copy, no_copy = (pbufkit.report("size", run / "capture.pcap", "--lwipopts", run / "lwipopts.h", *flags)
                             for flags in ([], ["--writes=copy"], ["--writes=no-copy"]))
    for name, each in either["options"].items():
        assert each["recommended"] >= max(other["options"][name]["recommended"] for other in (copy, no_copy))
