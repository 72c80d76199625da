"""`inspect` on what lwIP and GDB print."""
import json
import pathlib

import pytest

from support.programs import SAMPLES

COUNTERS = {"avail": "capacity", "used": "used", "max": "peak", "err": "failures"}
HEALTHY = {
    "HEAP": (16000, 0, 4000, 0),
    "TCP_PCB": (5, 1, 5, 0),
    "PBUF_REF/ROM": (16, 0, 1, 0),
    "PBUF_POOL": (16, 0, 6, 0)
}


def display(**changes):
    pools = {**HEALTHY, **changes}
    return "\nTCP\n\tmemerr: 0\n\terr: 7\n" + "".join(
        f"\nMEM {name}\n" + "".join(f"\t{key}: {value}\n" for key, value in zip(COUNTERS, values))
        for name, values in pools.items())


def inspect(pbufkit, text, *flags):
    return pbufkit.report("inspect", "-", *flags, input=text if isinstance(text, bytes) else text.encode())


def test_every_reference_text_gives_its_truth(pbufkit, shared):
    for path in sorted((shared / "data/consoles").glob("*.txt")):
        truth, report = json.loads(path.with_suffix(".json").read_text()), pbufkit.report("inspect", path)
        assert report["ran_out"] == truth["ran_out"] and ("leak" in report["suspects"]) == ("leak" in truth), path.name
        for name, counters in {**truth.get("pools", {}), "HEAP": truth.get("heap")}.items():
            wanted = counters and {COUNTERS[key]: value for key, value in counters.items()}
            assert (report["heap"] if name == "HEAP" else report["pools"][name]) == wanted, path.name


@pytest.mark.parametrize("disguise", [
    lambda text: text.replace("\n", "\r\n").upper(), lambda text: text.encode("utf-16"),
    lambda text: b"\xff\x00boot\n" + text.encode(), lambda text: text.replace("\n\t", " "),
    lambda text: text.replace("\n", "\x1b[0m\n\x1b[0;32mI (1234) lwip: "),
    lambda text: text.replace("\n", "\nsensor: temp=41.5C err: 3\napp: mem low\nadc max: 3071\n[12:00:01.5] "),
    lambda text: text.replace("\t", "\u00a0\u00a0"), lambda text: text + "\nMEM PBUF_POOL\n\tavail: 16\n\tused: 1"])
def test_a_log_gives_the_same_however_it_was_kept(pbufkit, disguise):
    text = display(PBUF_POOL=(16, 2, 16, 38))
    report = inspect(pbufkit, disguise(text))
    assert report == inspect(pbufkit, text)
    assert report["pools"]["PBUF_POOL"] == {"capacity": 16, "used": 2, "peak": 16, "failures": 38}
    assert (report["verdict"], report["recommended"]) == ("short", {"PBUF_POOL_SIZE": 32})


@pytest.mark.parametrize(
    "line, option",
    [("memp_malloc: out of memory in pool PBUF_REF/ROM", "MEMP_NUM_PBUF"),
     ("memp_malloc: out of memory in pool TCPIP_MSG_INPKT", "MEMP_NUM_TCPIP_MSG_INPKT"),
     ("memp_malloc: out of memory in pool Zero-copy RX PBUF pool", "RX_POOL"),
     ("tcp_write : could not allocate memory for pbuf copy size 536", "MEM_SIZE"),
     ("tcp_write: could not allocate memory for zero-copy pbuf", "MEMP_NUM_PBUF"),
     ("tcp_create_segment: no memory.", "MEMP_NUM_TCP_SEG"), ("tcp_write: queue too long 9 (8)", "TCP_SND_QUEUELEN"),
     ("IP_FRAG\n\tmemerr: 3\n" + display(REASSDATA=(5, 0, 1, 0)), "IP_REASS_MAX_PBUFS"),
     ("IP_FRAG\n\tmemerr: 3\n" + display(REASSDATA=(5, 0, 5, 3)), "MEMP_NUM_REASSDATA"),
     (display(HEAP=(16000, 0, 15000, 2)) + display(), "MEM_SIZE"),
     ("(gdb) p lwip_stats.mem\n$1 = {err = 2, avail = 1600, used = 0, max = 1500, illegal = 0}", "MEM_SIZE"),
     ("(gdb) p/x *lwip_stats.memp[MEMP_TCP_SEG]\n$1 = {err = 0x2, avail = 0x10, used = 0x0, max = 0x10}",
      "MEMP_NUM_TCP_SEG"), ('$4 = {name = 0x8001 "NETBUF", err = 1, avail = 2, used = 0, max = 2}', "MEMP_NUM_NETBUF"),
     ("$1 = {memp = {{avail = 4, used = 0, max = 1, err = 0}, {avail = 8, used = 0, max = 8, err = 5}}}",
      "PBUF_POOL_SIZE")])
def test_names_the_option(pbufkit, line, option):
    report = inspect(pbufkit, line)
    assert report["ran_out"] == report["suspects"] == [option]


@pytest.mark.parametrize("used, leaks", [([2, 5, 9], True), ([3, 9, 4, 11, 7, 12], True), ([5, 12], True),
                                         ([4, 4, 4], False), ([0, 9], False), ([2, 12, 2, 9, 2, 14], False),
                                         ([9, 5, 2], False)])
def test_only_a_rising_floor_is_a_leak(pbufkit, used, leaks):
    dumps = [
        display(PBUF_POOL=(16, now, max(used[:index + 1]), 0), TCP_PCB=(9, index + 1, 9, 0))
        for index, now in enumerate(used)
    ]
    report = inspect(pbufkit, "".join(dumps))
    assert (report["verdict"], report["suspects"]) == (("suspect", ["leak"]) if leaks else ("enough", []))


@pytest.mark.parametrize("text, verdict, status", [
    (display(), "enough", 0), ("", "unknown", 2), ("link up\nerr: 3\n", "unknown", 2), (display()[:80], "unknown", 2),
    (display(PBUF_POOL=(16, 16, 16, 0)), "suspect", 1), (display() + "SYS\n\tmbox.err:   4\n", "suspect", 1),
    ('Assertion "pbuf_free: p->ref > 0" failed at line 753', "suspect", 1)])
def test_the_verdict_rests_on_evidence(pbufkit, text, verdict, status):
    assert inspect(pbufkit, text)["verdict"] == verdict
    pbufkit("inspect", "-", "--fail-on-drop", input=text.encode(), status=status)


def test_the_options_give_a_size_where_the_text_has_none(pbufkit):
    pathlib.Path("lwipopts.h").write_text("#define TCP_SND_QUEUELEN 12\n#define PBUF_POOL_SIZE 8\n")
    report = inspect(pbufkit, display() + "tcp_write: too long queue\n", "--lwipopts=lwipopts.h")
    assert report["recommended"] == {"TCP_SND_QUEUELEN": 24}
    assert all(any(words in warning for warning in report["warnings"]) for words in ("same build", "MEMP_NUM_TCP_SEG"))


def test_size_takes_the_statistics_as_proof(pbufkit):
    size = ["size", SAMPLES / "lwip-device/capture.pcap", "--lwipopts", SAMPLES / "lwip-device/lwipopts.h"]
    pathlib.Path("stats.txt").write_text(display(HEAP=(64000, 0, 48000, 0), UDP_PCB=(4, 4, 4, 1)))
    report = pbufkit.report(*size, "--stats=stats.txt")
    heap = report["options"]["MEM_SIZE"]
    assert (heap["measured"], heap["recommended"]) == (48000, 64000)
    assert (report["verdict"], report["suspects"][0]) == ("short", "MEMP_NUM_UDP_PCB")
    assert "none of lwIP's" in pbufkit.refusal(*size, "--stats", size[-1])
