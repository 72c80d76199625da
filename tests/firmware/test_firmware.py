"""The Cortex-M build, and its images under QEMU."""
import pathlib
import re
import struct

import pytest

from firmware import counts
from firmware.ethernet_board import EthernetBoard
from support import captures, frames
from support.programs import DATA, ROOT, run, tool, variant

pytestmark = [pytest.mark.release_only, pytest.mark.slow]

BUILD = variant("firmware")
# malloc and its kin, operator new and delete, and the throwing, catching and unwinding of exceptions.
FORBIDDEN = re.compile(r"_?(malloc|calloc|realloc|free|sbrk)(_r)?$|_Z(n[wa]|d[la])|__cxa_|__gxx_personality|_Unwind_"
                       r"|__aeabi_unwind|_ZSt\d+__throw_")


def boot(image, folder=BUILD / "apps/firmware"):
    run(tool("qemu-system-arm"), "-machine", "mps2-an386", "-nographic", "-nic", "none", "-semihosting", "-kernel",
        folder / image, timeout=60)


def forbidden_in(path):
    """From the object code: the symbol table for link-time optimisation leaves out built-in functions.

    A weak reference, such as a vtable's to __cxa_pure_virtual, links nothing in.
    """
    rows = map(str.split, run("arm-none-eabi-readelf", "--syms", "--wide", path).stdout.splitlines())
    return {row[-1] for row in rows if row and FORBIDDEN.match(row[-1]) and not {"WEAK", "UND"} <= set(row)}


@pytest.mark.parametrize("name", ["mem/libpbufkit-mem.a", "pbuf/libpbufkit-pbuf.a", "stack/libpbufkit-stack.a",
                                  "apps/firmware/echo.elf", "apps/firmware/heap_script.elf",
                                  "apps/firmware/ethernet.elf", "tests/firmware/lan9118_contract.elf"])
def test_nothing_needs_malloc_new_or_exceptions(name):
    assert forbidden_in(BUILD / name) == set()


def test_that_check_sees_what_it_looks_for():
    source = b"#include <cstdlib>\nvoid* f(int* p) { delete p; if (p) throw new int; return malloc(1); }"
    run("arm-none-eabi-g++", "-flto", "-ffat-lto-objects", "-c", "-xc++", "-", "-obad.o", input=source)
    assert {"malloc", "_Znwj", "_ZdlPvj", "__cxa_throw"} <= forbidden_in("bad.o")


def test_the_modbus_servers_handlers_compile_unchanged_for_firmware():
    source = b"""#include <pbufkit/stack/host.hpp>
        #include "modbus_server.hpp"
        inline constexpr pbufkit::HostConfig config{};
        void serve(pbufkit::StaticHost<config>& host) { modbus::Server server(host); host.advance({}); }"""
    includes = [f"-I{ROOT}/{folder}" for folder in ("mem/include", "pbuf/include", "stack/include", "apps/examples")]
    run("arm-none-eabi-g++", "-std=c++20", "-mcpu=cortex-m4", "-Os", "-fno-exceptions", "-fno-rtti", "-Wall", "-Werror",
        "-Wno-psabi", *includes, "-c", "-xc++", "-", "-omodbus.o", input=source)
    assert forbidden_in("modbus.o") == set() and "on_readable" in run("arm-none-eabi-nm", "modbus.o").stdout


def test_the_echo_firmware_fits_in_24_kib():
    assert counts.flash(BUILD / "apps/firmware/echo.elf") <= 24 * 1024


def check_the_echo_firmware(pbufkit, folder):
    def on_the_host(requests):
        captures.save(captures.pcap(captures.evenly(requests)))
        run(pbufkit.path.parents[1] / "tests/host_echo")
        return captures.frames_in("host.pcap")

    syn_ack = next(frame for frame in on_the_host(frames.dialogue(0))[1:] if frame[23] == frames.TCP)
    (initial,) = struct.unpack("!I", syn_ack[38:42])
    expected = on_the_host(frames.dialogue(initial))
    boot("echo.elf", folder)
    replies = captures.frames_in("out.pcap")
    assert replies == expected
    assert {frame[23] for frame in replies[1:]} == {frames.ICMP, frames.UDP, frames.TCP}
    assert frames.tcp_streams(replies) == {40000: frames.pattern(3000)}


def test_the_board_answers_with_the_hosts_bytes(pbufkit):
    check_the_echo_firmware(pbufkit, BUILD / "apps/firmware")


def check_a_cmake_build(pbufkit, cpu, attribute, *options):
    run(tool("cmake"), "-S", ROOT / "apps/firmware", "-Bout", "-GNinja", "--toolchain=arm-none-eabi.cmake", *options,
        "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0", f"-DCPU={cpu} -Wall -Wextra -Wconversion -Werror")
    run("ninja", "-Cout", "-j1", timeout=600)
    assert attribute in run("arm-none-eabi-readelf", "-A", "out/echo.elf").stdout
    assert forbidden_in("out/echo.elf") == forbidden_in("out/ethernet.elf") == set()
    check_the_echo_firmware(pbufkit, pathlib.Path("out"))


def test_a_cmake_project_builds_the_core_with_its_own_flags(pbufkit):
    check_a_cmake_build(pbufkit, "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
                        "Tag_ABI_VFP_args: VFP registers")


def test_a_cortex_m0_with_a_tracker_names_the_holders_of_its_dry_pool(pbufkit, network):
    check_a_cmake_build(pbufkit, "-mcpu=cortex-m0plus", "Tag_CPU_arch: v6S-M", "-DTRACK_HOLDERS=ON")
    board = EthernetBoard(network, "out/ethernet.elf")
    board.flood_until_the_pool_is_empty()
    report = board.console.read_text().split("The pool is empty")[0]
    holders = re.findall(r"^(\w+): 1 of pbuf_pool, for \d+ ms$", report, re.M)
    assert holders == ["application"] * 31 + ["rx_ring"]


def test_the_boards_checksum_agrees_with_a_bytewise_one_at_every_length_and_alignment():
    boot("checksum.elf", BUILD / "tests/firmware")


def test_no_count_has_risen_and_none_is_above_lwips():
    """They repeat exactly. If a rise is worth its cost, record it: counts.py FOLDER --record."""
    measured, lwip = counts.measure(BUILD), counts.recorded("lwip")
    assert measured.keys() == lwip.keys()
    assert counts.risen(measured, counts.recorded("pbufkit")) == {}
    assert [row for row in measured if measured[row] > lwip[row] and row != counts.FLASH] == []


def test_a_rise_of_more_than_two_percent_is_seen():
    assert counts.risen({"a": 1020, "b": 1021}, {"a": 1000, "b": 1000}) == {"b": (1000, 1021)}


def test_the_board_has_the_hosts_offsets(pbufkit):
    rows = [line.split("\t") for line in (DATA / "heap/size16000-align4.tsv").read_text().splitlines()[1:]]
    numbers = {name: str(number) for number, name in enumerate(dict.fromkeys(row[1] for row in rows))}
    lines = [" ".join([row[0], numbers[row[1]]] + ([] if row[0] == "free" else [row[2]])) for row in rows]
    pathlib.Path("script.txt").write_text("\n".join(lines))
    boot("heap_script.elf")
    for heap in ("first-fit", "tlsf"):
        steps = pbufkit.report("heap", "script.txt", "--heap", heap)["steps"]
        on_the_board = list(struct.iter_unpack("<II", pathlib.Path(f"{heap}.bin").read_bytes()))
        assert on_the_board == [(step["offset"] or 0, step["used"]) for step in steps]
