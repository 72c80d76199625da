"""`echo` against the Linux kernel, in private networks."""
import os
import re
import signal

import pytest

from support import captures, frames
from support.programs import CLIENT, read_report, run, tool, tshark

pytestmark = pytest.mark.usefixtures("can_use_tap")

LARGE_PINGS = ["ping", "-c3", "-i0.2", "-w10", "-s8000", "192.0.2.2"]
UDP_ECHOES = [*CLIENT, "udp", 0, 1, 85, 86, 87, 1472, 1473, 8000]
HEAPS = ["first-fit", "tlsf", "size-class", "libc"]
each_heap = pytest.mark.parametrize("heap", HEAPS)


def pools(size, count):
    return pytest.mark.parametrize("pool", [[], [f"--pool-bufsize={size}", f"--pool-size={count}"]],
                                   ids=["default", f"{count}x{size}"])


def stop(server, how=signal.SIGINT):
    server.send_signal(how)
    text, _ = server.communicate(timeout=20)
    assert server.returncode == 0 and text.startswith(("Memory", "Cannot tell"))
    return read_report("report.json")


@each_heap
@pools(128, 192)
def test_ping_and_udp_on_tap(pbufkit, heap, pool):
    assert "3 received" in pbufkit("echo", "--heap", heap, *pool, "--", *LARGE_PINGS).stdout
    assert pbufkit.report("echo", "--heap", heap, *pool, "--", *UDP_ECHOES)["first_failure"] is None


@pools(128, 192)
def test_ping_udp_and_tcp_on_a_veth_pair(pbufkit, network, pool):
    network("sh", "-ec", "ip link add near type veth peer far; ip addr add 192.0.2.1/24 dev near;"
                         "ip link set near up; ip link set far up")
    server = network.serve(pbufkit, "--interface=far", *pool)
    assert "3 received" in network(*LARGE_PINGS).stdout
    network(*UDP_ECHOES)
    network(*CLIENT, "tcp", 2, 200_000)
    assert stop(server)["frames"]["unfinished_checksums"] > 0


@each_heap
@pools(256, 96)
def test_eight_clients_get_4_mb_back(pbufkit, heap, pool):
    size = 512 << 10 if "sanitize" in pbufkit.path.parts else 4 << 20  # That build is some ten times as slow.
    report = pbufkit.report("echo", "--heap", heap, *pool, "--", *CLIENT, "tcp", 8, size)
    assert report["frames"]["wire_bytes"] > 8 * size


@pytest.mark.slow
@pytest.mark.release_only
def test_of_3000_short_connections_from_32_clients_none_is_reset(pbufkit, network):
    server = network.serve(pbufkit)
    network(*CLIENT, "short", 32, 3000)
    stop(server)


@pytest.mark.release_only
def test_eight_clients_get_1_mb_back_with_loss_both_ways(pbufkit, network):
    server = network.serve(pbufkit)
    tool("nft")
    network(*CLIENT, "lose", 5)
    network(*CLIENT, "tcp", 8, 1 << 20)
    lost = re.findall(r"packets (\d+)", network("nft", "list", "ruleset").stdout)
    assert len(lost) == 2 and min(map(int, lost)) > 100
    stop(server)


@pytest.mark.parametrize("clients", [1, 3])
@pytest.mark.slow
def test_a_recorded_tcp_exchange_replays_to_the_same_stream(pbufkit, clients):
    pbufkit("echo", "--record=live.pcap", "--", *CLIENT, "tcp", clients, 300_000)
    report = pbufkit.report("replay", "live.pcap", "--service-time=0", "--link-rate=0", "--out=again.pcap")
    live, again = (frames.tcp_streams(captures.frames_in(name)) for name in ("live.pcap", "again.pcap"))
    assert [len(stream) for stream in live.values()] == [300_000] * clients
    assert again == live and report["conversations"]["completed"] == clients
    assert tshark("again.pcap", "-Y", "_ws.malformed || ip.checksum.status == 0 || tcp.checksum.status == 0") == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_it_attaches_to_an_existing_device_and_reports_on_a_signal(pbufkit, network, how):
    network("sh", "-ec", "ip tuntap add mine mode tap; ip addr add 192.0.2.77/24 dev mine; ip link set mine up")
    server = network.serve(pbufkit, "--tap=mine")
    network(*UDP_ECHOES)
    assert stop(server, how)["frames"]["sent"] >= 8
    assert re.findall(r"inet (\S+)", network("ip", "addr", "show", "mine").stdout) == ["192.0.2.77/24"]


def test_a_deleted_device_ends_the_run_with_what_was_measured(pbufkit, network):
    server = network.serve(pbufkit)
    network(*UDP_ECHOES)
    network("ip", "link", "delete", "pbuf0")
    _, errors = server.communicate(timeout=20)
    assert server.returncode == 2 and errors.count("\n") == 1 and "has been deleted" in errors
    assert read_report("report.json")["frames"]["sent"] >= 8


def test_no_permission_names_the_remedy(pbufkit, network):
    errors = network("setpriv", "--bounding-set=-net_admin", pbufkit.path, "echo", "--duration=1s", status=2).stderr
    assert errors.startswith("pbufkit: cannot open TAP device pbuf0") and "sudo" in errors


def test_a_command_has_a_network_of_its_own_and_its_failure_is_passed_on(pbufkit):
    output = pbufkit("echo", "--", "sh", "-c", "readlink /proc/self/ns/net; exit 5", status=5).stdout
    assert output.startswith("net:") and output.split()[0] != os.readlink("/proc/self/ns/net")
    assert output.endswith("exit 5'\n"), "the suggested command must stay private too"
    assert "cannot run" in pbufkit.refusal("echo", "--", "no-such-program")


def test_an_earlier_recording_outlives_a_command_that_cannot_run(pbufkit):
    captures.save(b"earlier", "kept.pcap")
    pbufkit.refusal("echo", "--record=kept.pcap", "--", "no-such-program")
    assert os.listdir() == ["kept.pcap"] and os.path.getsize("kept.pcap") == len(b"earlier")


def test_only_traffic_that_came_and_succeeded_is_evidence(pbufkit):
    assert pbufkit.report("echo", "--fail-on-drop", "--", *UDP_ECHOES)["verdict"] == "enough"
    assert "Send it traffic" in pbufkit.report("echo", "--fail-on-drop", "--", "true", status=2)["verdict_reason"]
    failed = pbufkit.report("echo", "--", "sh", "-c", "ping -c1 192.0.2.2; exit 3", status=3)
    assert "failed, with status 3" in failed["verdict_reason"]


@pytest.mark.parametrize("port", ["--tap=pbuf0", "--interface=far"])
def test_frames_that_the_kernel_drops_are_counted_and_said(pbufkit, network, port):
    if "far" in port:
        network("sh", "-ec", "ip link add near type veth peer far; ip addr add 192.0.2.1/24 dev near;"
                             "ip link set near up; ip link set far up")
    server = network.serve(pbufkit, port)
    network(*CLIENT, "udp", 10)
    server.send_signal(signal.SIGSTOP)
    network(*CLIENT, "unanswered", 20_000)
    server.send_signal(signal.SIGCONT)
    report = stop(server)
    assert report["frames"]["dropped_by_kernel"] > 1000 and "The kernel dropped" in report["warnings"][0]
    assert report["verdict"] == "unknown"


def test_a_recording_on_a_full_disk_is_an_error(pbufkit):
    assert "No space left" in pbufkit.refusal("echo", "--record=/dev/full", "--", *CLIENT, "udp", 100)


@pytest.mark.release_only
@pytest.mark.parametrize("traffic", [["flood"], ["tcp", 2]], ids=["udp", "tcp"])
def test_no_frame_costs_a_malloc(pbufkit, traffic):
    def mallocs(amount):
        preload = {"LD_PRELOAD": str(pbufkit.path.parents[1] / "tests/libcount_mallocs.so")}
        result = pbufkit("echo", "--json=report.json", "--", *CLIENT, *traffic, amount, env=os.environ | preload)
        return int(result.stderr.split("mallocs: ")[1]), read_report("report.json")["frames"]["read"]

    scale = 1 if traffic == ["flood"] else 1000
    (few, few_frames), (many, many_frames) = mallocs(100 * scale), mallocs(10_000 * scale)
    assert many_frames - few_frames > 9000
    assert abs(many - few) < 500  # The two reports differ, by up to some 200.


def test_a_terminal_shows_gauges_and_colour_unless_told_not_to(pbufkit, network):
    def on_a_terminal(**settings):
        command = f"{pbufkit.path} echo --duration=400ms --rx-ring=3"
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | settings
        return run(*network.enter, tool("script"), "-qec", command, "/dev/null", env=environment).stdout

    screen = on_a_terminal()
    assert re.search(r"rx_ring +█+·+ +3", screen) and "frames/s" in screen and "\x1b[33m" in screen
    assert "\x1b[33m" not in on_a_terminal(NO_COLOR="1")
