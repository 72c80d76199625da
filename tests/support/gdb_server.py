"""A GDB server on loopback that behaves as its first argument says. It runs a command, and prints what it was sent."""
import re
import socket
import subprocess
import sys

RAM = 0x20000000


def reply_to(request, manner, memory):
    if request == "?":
        return {"halted": "T05", "runs_until_told": None}.get(manner, "S02")
    if request.startswith("m"):
        address, size = (int(number, 16) for number in request[1:].split(","))
        text = memory[address - RAM:address - RAM + size].hex() if address >= RAM else "E01"
        return None if manner == "hangs" else text.replace("0" * 12, "0*(")
    return {"qSupported": "PacketSize=400", "c": None}.get(request, "")


def serve(connection, manner):
    with open("ram.bin", "rb") as dump:
        memory = dump.read()
    while data := connection.recv(4096).decode():
        for request in re.findall(r"\$(.*?)#..|(\x03)", data):
            print(request[0][:1] or "interrupt", file=sys.stderr)
            reply = "T02" if request[1] else reply_to(request[0], manner, memory)
            connection.sendall(b"+" if reply is None else f"+${reply}#{sum(reply.encode()) % 256:02x}".encode())


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 4444)) as listener, subprocess.Popen(sys.argv[2:]) as client:
        listener.settimeout(30)
        serve(listener.accept()[0], sys.argv[1])
    sys.exit(client.returncode)
