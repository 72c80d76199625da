"""Ethernet frames from a host at 192.0.2.1 to the device at 192.0.2.2, or with `back` the other way."""
import struct

HOST_MAC, DEVICE_MAC = bytes.fromhex("020000000001"), bytes.fromhex("020000000002")
HOST_IP, DEVICE_IP = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
ICMP, TCP, UDP = 1, 6, 17


def pattern(size):
    return bytes(i * 7 % 251 for i in range(size))


def checksum(data):
    total = int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF
    return struct.pack("!H", 0xFFFF - total if total else 0)


def replaced(data, offset, new):
    return data[:offset] + new + data[offset + len(new):]


def pseudo_header(protocol, length):
    return HOST_IP + DEVICE_IP + struct.pack("!HH", protocol, length % 65536)


def ip(protocol, payload, fragment=0, back=False):
    macs, addresses = DEVICE_MAC + HOST_MAC, HOST_IP + DEVICE_IP
    if back:
        macs, addresses = HOST_MAC + DEVICE_MAC, DEVICE_IP + HOST_IP
    header = struct.pack("!HHHHBBH", 0x4500, 20 + len(payload), 1, fragment, 64, protocol, 0) + addresses
    return macs + b"\x08\x00" + replaced(header, 10, checksum(header)) + payload


def arp_request():
    return b"\xff" * 6 + HOST_MAC + bytes.fromhex("08060001080006040001") + HOST_MAC + HOST_IP + bytes(6) + DEVICE_IP


def ping(data):
    """Its fragments."""
    message = struct.pack("!HHHH", 0x0800, 0, 1, 1) + data
    message = replaced(message, 2, checksum(message))
    return [ip(ICMP, message[at:at + 1480], at // 8 | (0x2000 if at + 1480 < len(message) else 0))
            for at in range(0, len(message), 1480)]


def udp(data, port=7):
    datagram = struct.pack("!HHHH", 40000, port, 8 + len(data), 0) + data
    return ip(UDP, replaced(datagram, 6, checksum(pseudo_header(UDP, len(datagram)) + datagram)))


def tcp(sequence, acknowledgment, flags=ACK, data=b"", ports=(40000, 7), back=False):
    options = struct.pack("!BBH", 2, 4, 1460) if flags & SYN else b""
    segment = struct.pack("!HHIIBBHI", *(ports[::-1] if back else ports), sequence, acknowledgment % 2**32,
                          (5 + len(options) // 4) << 4, flags, 5840 if back else 65535, 0) + options + data
    return ip(TCP, replaced(segment, 16, checksum(pseudo_header(TCP, len(segment)) + segment)), back=back)


def dialogue(device_initial, size=1000):
    """What a host sends for pings, UDP echo, and a whole TCP connection with two segments out of order."""
    data, theirs = pattern(3 * size), device_initial + 1
    return [arp_request(), *ping(pattern(56)), *ping(pattern(1500 + size)), udp(pattern(size + 1)), udp(b"?", port=9),
            tcp(0, 0, SYN), tcp(1, theirs), tcp(1, theirs, ACK | PSH, data[:size]),
            tcp(1 + 2 * size, theirs + size, ACK | PSH, data[2 * size:]),
            tcp(1 + size, theirs + size, ACK, data[size:2 * size]),
            tcp(1 + 3 * size, theirs + size + min(2 * size, 1460)),
            tcp(1 + 3 * size, theirs + 3 * size, ACK | FIN),
            tcp(2 + 3 * size, theirs + 3 * size + 1)]


def tcp_streams(frames, source=DEVICE_IP):
    """The bytes that `source` sent to each port, however often and in whatever order it sent them."""
    first, streams = {}, {}
    for frame in frames:
        if frame[12:14] != b"\x08\x00" or frame[23] != TCP or frame[26:30] != source:
            continue
        port, sequence = struct.unpack("!HI", frame[36:42])
        if frame[47] & SYN:
            first[port], streams[port] = sequence + 1, bytearray()
        elif data := frame[34 + (frame[46] >> 4) * 4:]:
            at = (sequence - first[port]) % 2**32
            streams[port][at:at + len(data)] = data
    return streams
