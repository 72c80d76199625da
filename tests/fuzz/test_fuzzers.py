"""Each libFuzzer target, from seeds that are made here."""
import struct

import pytest

from support import captures, frames, frames6, lwip_device
from support.programs import ROOT, SAMPLES, Network, run

pytestmark = [pytest.mark.release_only, pytest.mark.slow]


def stack_seeds():
    dialogues = [frames.dialogue(device_initial=0, size=60), frames6.every_kind(size=60)]
    streams = [b"".join(struct.pack("!BH", 3, len(frame)) + frame for frame in dialogue) for dialogue in dialogues]
    return [bytes([settings]) + stream for settings in (0, 4, 8, 49, 130, 255) for stream in streams]


def link_seeds():
    return [bytes([index, 0, 0]) + captures.as_link_type(frame, link_type)
            for index, link_type in enumerate([1, 0, 101, 108, 113, 228, 229, 276])
            for frame in (frames.udp(bytes(100)), frames.tcp(1, 1, data=bytes(100)))]


def pcapng_seeds():
    records = captures.evenly([frames.udp(b"seed")] * 2)
    return [captures.pcapng(records, order=order) for order in "<>"] + [captures.untidy_pcapng(records)]


def script_seeds():
    script = (ROOT / "apps/samples/fragmentation.txt").read_bytes() + b"calloc f 1KiB\r\ntrim f 10\n"
    return [bytes([heap]) + script for heap in range(4)]


def console_seeds():
    return [(SAMPLES / "console.txt").read_bytes(),
            b"memp_malloc: out of memory in pool PBUF_POOL\ntoo long queue 8 (max 8)",
            b'(gdb) p *lwip_stats.memp[0]\n$1 = {memp = {0x1 <memp_stats_PBUF>, {name = 0x1 "X", err = 1, avail = 2}}}']


def gdb_seeds():
    replies = ["PacketSize=100", "T02", "00*~xx", "0*~0", "O00", "E01"]
    return ["".join(f"+${reply}#{sum(reply.encode()) % 256:02x}" for reply in replies).encode()]


def image_seeds():
    with Network() as network:
        lwip_device.Device(network, "-g3").dump()
    return [b""] + [struct.pack("<II", offset << 8 | 1, lwip_device.RAM + offset) for offset in range(0, 32768, 512)]


SEEDS = {"stack_input": stack_seeds, "link_conversion": link_seeds, "pcapng_reader": pcapng_seeds,
         "heap_script": script_seeds, "console": console_seeds, "gdb_replies": gdb_seeds, "ram_image": image_seeds}


@pytest.mark.parametrize("target", SEEDS)
def test_finds_nothing(target, tmp_path, request):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / str(number)).write_bytes(seed)
    seconds = request.config.getoption("fuzz_seconds")
    fuzzer = request.config.getoption("fuzz_build") / "tests/fuzz" / target
    result = run(fuzzer, corpus, f"-max_total_time={seconds}", "-max_len=4096",
                 "-timeout=20", f"-artifact_prefix={request.config.invocation_params.dir}/", timeout=seconds + 120)
    summary = result.stderr.splitlines()[-2:]
    assert summary[-1].startswith("Done")
    print(*summary, sep="\n")
