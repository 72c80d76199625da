"""Echo clients on the kernel's sockets, for a private network: `udp SIZE...`, `flood COUNT` or `tcp CLIENTS BYTES`."""
import concurrent.futures
import random
import socket
import sys

SERVER = ("192.0.2.2", 7)


def udp(*sizes):
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(10)
        for size in sizes:
            data = random.randbytes(size)
            client.sendto(data, SERVER)
            assert client.recv(65536) == data


def flood(count):
    udp(*[64] * count)


def one_connection(size):
    data = random.randbytes(size)
    with socket.create_connection(SERVER, timeout=120) as client, concurrent.futures.ThreadPoolExecutor() as threads:
        threads.submit(lambda: (client.sendall(data), client.shutdown(socket.SHUT_WR)))
        assert client.makefile("rb").read() == data


def tcp(clients, size):
    with concurrent.futures.ThreadPoolExecutor(clients) as threads:
        list(threads.map(one_connection, [size] * clients))


if __name__ == "__main__":
    {"udp": udp, "flood": flood, "tcp": tcp}[sys.argv[1]](*map(int, sys.argv[2:]))
