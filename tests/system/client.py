"""Echo clients on the kernel's sockets, for a private network. $SERVER is the address, if not 192.0.2.2.

    udp SIZE... | flood COUNT | unanswered COUNT | tcp CLIENTS BYTES | short CLIENTS CONNECTIONS
    lose PERCENT | goodput BYTES PERCENT
"""
import concurrent.futures
import os
import random
import socket
import subprocess
import sys
import time

SERVER = (os.environ.get("SERVER", "192.0.2.2"), 7)
FAMILY = socket.AF_INET6 if ":" in SERVER[0] else socket.AF_INET


def udp(*sizes):
    with socket.socket(FAMILY, socket.SOCK_DGRAM) as client:
        client.settimeout(10)
        for size in sizes:
            data = random.randbytes(size)
            client.sendto(data, SERVER)
            assert client.recv(65536) == data


def flood(count):
    udp(*[64] * count)


def unanswered(count):
    with socket.socket(FAMILY, socket.SOCK_DGRAM) as client:
        for _ in range(count):
            client.sendto(bytes(1000), SERVER)


def one_connection(size):
    data = random.randbytes(size)
    with socket.create_connection(SERVER, timeout=120) as client, concurrent.futures.ThreadPoolExecutor() as threads:
        threads.submit(lambda: (client.sendall(data), client.shutdown(socket.SHUT_WR)))
        assert client.makefile("rb").read() == data


def tcp(clients, size):
    with concurrent.futures.ThreadPoolExecutor(clients) as threads:
        list(threads.map(one_connection, [size] * clients))


def short(clients, connections):
    with concurrent.futures.ThreadPoolExecutor(clients) as threads:
        list(threads.map(one_connection, [300] * connections))


def lose(percent):
    # A frame that is dropped on its way out is reported to the kernel's TCP, which then sees no loss.
    fates = {"ingress": "drop", "egress": "fwd to lo"}
    chains = "\n".join(f"chain {hook} {{ type filter hook {hook} device pbuf0 priority 0;"
                       f"meta l4proto tcp numgen random mod 100 < {percent} counter {fates[hook]}; }}"
                       for hook in fates)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["nft", "-f-"], input=f"table netdev loss {{\n{chains}\n}}", text=True, check=True)


def goodput(size, percent):
    if percent != 0:
        lose(percent)
    start = time.monotonic()
    one_connection(size)
    print(f"{size * 8e-6 / (time.monotonic() - start):.0f}")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (udp, flood, unanswered, tcp, short, lose, goodput)}
    commands[sys.argv[1]](*map(int, sys.argv[2:]))
