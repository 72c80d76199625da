"""IPv6 against the Linux kernel and tshark, in private networks, and in replays and scenarios."""
import concurrent.futures
import signal
import sys

import pytest

from support import captures, frames, frames6
from support.programs import CLIENT, read_report, tshark

DEVICE = "2001:db8::2"
CLIENT6 = ["env", f"SERVER={DEVICE}", *CLIENT]
PINGS = ["ping", "-6", "-c3", "-i0.2", "-w10", "-s8000", DEVICE]
# The frames of a file that the test made, one each 0.2 ms.
INJECT = [sys.executable, "-c", """import socket, sys, time
link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
link.bind(("pbuf0", 0))
for line in sys.stdin:
    link.send(bytes.fromhex(line))
    time.sleep(0.0002)"""]


def inject(network, made):
    network(*INJECT, input="\n".join(frame.hex() for frame in made).encode())


def stop(server):
    server.send_signal(signal.SIGINT)
    server.communicate(timeout=20)
    return read_report("report.json")


def test_large_pings_are_answered_from_the_start(pbufkit, can_use_tap):
    result = pbufkit("echo", "--", *PINGS)
    assert "3 packets transmitted, 3 received" in result.stdout and "Memory never ran out" in result.stdout


@pytest.mark.parametrize("pool", [[], ["--pool-bufsize=256", "--pool-size=96"]], ids=["default", "96x256"])
def test_kernel_sockets_get_their_bytes_back_beside_ipv4(pbufkit, network, pool):
    server = network.serve(pbufkit, *pool)
    network(*CLIENT6, "udp", 0, 1, 193, 194, 195, 1452, 1453, 8000)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        list(threads.map(lambda client: network(*client, "tcp", 2, 300_000), [CLIENT, CLIENT6]))
    assert "1 received" in network("ping", "-c1", "-w5", "fe80::ff:fe00:2%pbuf0").stdout
    assert stop(server)["verdict"] != "unknown"


def test_echo_starts_without_ipv6_in_the_kernel_or_in_itself(pbufkit, network):
    network("sh", "-c", "echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6")
    for flags, warnings in ([], 1), (["--no-ipv6"], 0):
        server = network.serve(pbufkit, *flags)
        network(*CLIENT, "udp", 100)
        assert len(stop(server)["warnings"]) == warnings


def test_an_address_that_the_kernel_has_is_given_up(pbufkit, network):
    network("sh", "-ec", "ip link add near type veth peer far; ip link set near up; ip link set far up;"
            f"ip addr add {DEVICE}/64 dev near nodad")
    network(pbufkit.path, "echo", "--interface=far", "--duration=500ms", "--json=report.json")
    assert read_report("report.json")["warnings"][0].startswith(f"Another station has {DEVICE},")


def stranger(number):
    return frames6.address(f"2001:db8::1:{number:x}")


FLOODS = {
    "fragments":
    lambda n: frames6.fragments(frames6.ping(bytes(3000)), number=n)[n % 2],
    "silent_neighbours":
    lambda n: frames6.ping(bytes(1000), stranger(n)),
    "solicitations":
    lambda n: frames6.solicitation(stranger(n)),
    "advertisements":
    lambda n: frames6.router_advertisement(frames6.address(f"2001:db8:{n + 1:x}::"), frames6.address(f"fe80::1:{n:x}")),
}


@pytest.mark.parametrize("kind", FLOODS)
def test_both_families_are_answered_during_a_flood(pbufkit, network, kind):
    server = network.serve(pbufkit)
    network(*CLIENT6, "udp", 1)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        flood = threads.submit(inject, network, map(FLOODS[kind], range(3000)))
        while not flood.done():
            for client in CLIENT, CLIENT6:
                network(*client, "tcp", 1, 20_000)
        flood.result()
    network(*CLIENT6, "udp", 100, 8000)
    network(*CLIENT, "udp", 100, 8000)
    assert stop(server)["frames"]["read"] > 2000


@pytest.mark.slow
def test_tshark_finds_nothing_wrong_in_what_is_sent(pbufkit, network):
    server = network.serve(pbufkit, "--record=live.pcap")
    network(*PINGS)
    network(*CLIENT6, "tcp", 1, 50_000)
    stop(server)
    pbufkit("replay", captures.save(captures.pcap(captures.evenly(frames6.every_kind()))), "--ip6", DEVICE,
            "--out=out.pcap")
    ours, types = "eth.src == 02:00:00:00:00:02", set()
    for name in "live.pcap", "out.pcap":
        # An error quotes a packet that was wrong, and so does not count.
        wrong = "(_ws.malformed || _ws.expert.severity == error || icmpv6.checksum.status == 0) && !(icmpv6.type == 4)"
        assert tshark(name, "-Y", f"{ours} && {wrong}") == []
        types |= set(
            tshark(name, "-Y", f"{ours} && icmpv6.checksum.status == 1", "-Tfields", "-Eoccurrence=f", "-eicmpv6.type"))
    assert types >= {"1", "3", "4", "129", "131", "133", "135", "136", "143"}


def test_a_recording_replays_whole_and_shows_its_flows(pbufkit, can_use_tap):
    pbufkit("echo", "--record=live.pcap", "--", *CLIENT6, "tcp", 1, 4000)
    report = pbufkit.report("replay", "live.pcap", "--service-time=0", "--link-rate=0")
    assert report["verdict"] == "enough" and DEVICE in report["settings"]["ip6"]
    assert report["heap"]["at_peak"]["flows"][0]["flow"].startswith("TCP [2001:db8::1]:")


def test_offloads_are_undone(pbufkit):
    large = frames6.tcp(1, 1, data=frames.pattern(4000))
    capture = [frames6.tcp(0, 0, frames.SYN), frames6.tcp(1, 1), frames.replaced(large, 70, bytes(2))]
    counts = pbufkit.report("replay", captures.save(captures.pcap(captures.evenly(capture))))["frames"]
    assert (counts["handled"], counts["cut_into_segments"], counts["unfinished_checksums"]) == (3, 1, 1)


@pytest.mark.parametrize("flags", [["--family=6"], ["--ip6=2001:db8::5/64"], ["--family=both"]])
def test_scenarios_run_over_ipv6(pbufkit, flags):
    report = pbufkit.report("replay", "--scenario=tcp-bulk", "--loss=1%", *flags)
    assert report["clients"]["echoed_bytes"] == 800_000 and "[2001:db8::1]" in str(report["heap"]["at_peak"])
    assert "IPv6" in pbufkit.refusal("replay", "--scenario=tcp-bulk", "--no-ipv6", *flags)
