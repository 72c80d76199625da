"""The programs in apps/examples."""
import signal
import sys

from support import captures, frames
from support.programs import ROOT, SAMPLES, run

SHOUTING_SERVER = """
import socket, sys
listener = socket.create_server(("192.0.2.1", 8080))
print("Serving", file=sys.stderr, flush=True)
connection, _ = listener.accept()
connection.sendall(connection.makefile("rb").read().upper())
"""


def test_tap_echo_answers_the_kernel(examples, network):
    assert len((ROOT / "apps/examples/tap_echo.cpp").read_text().splitlines()) <= 50
    server = network.start(examples / "tap_echo", "mine")
    network.try_every_echo()
    server.send_signal(signal.SIGINT)
    assert server.wait(10) == 0


def test_tcp_client_talks_to_the_kernel_from_its_own_context(examples, network):
    network("sh", "-ec", "ip tuntap add mine mode tap; ip addr add 192.0.2.1/24 dev mine; ip link set mine up")
    assert "connection_reset" in network(examples / "tcp_client", "mine", 8080, "?", status=1).stderr
    network.start(sys.executable, "-c", SHOUTING_SERVER)
    assert network(examples / "tcp_client", "mine", 8080, "hello" * 9000).stdout == "HELLO" * 9000


def test_replay_holders_names_who_held_which_frames(examples):
    capture = captures.save(captures.pcap(captures.evenly([frames.udp(b"log")] * 9)))
    assert run(examples / "replay_holders", capture).stdout.splitlines() == [
        "9 frames were handled, and 0 lost for want of memory.", "At most 7 pool buffers were in use.",
        "application held frames 1 2 3 4 5 6", "stack held frames 7"]
    assert "application held frames" in run(examples / "replay_holders", SAMPLES / "burst.pcap").stdout
