"""IPv6 frames from a host at 2001:db8::1 to the device at 2001:db8::2."""
import ipaddress
import struct

from support.frames import ACK, DEVICE_MAC, HOST_MAC, SYN, TCP, UDP, checksum, pattern, replaced

ICMP6, HOP_BY_HOP, ROUTING, FRAGMENT, DESTINATION = 58, 0, 43, 44, 60


def address(text):
    return ipaddress.IPv6Address(text).packed


HOST, DEVICE, ROUTER, ALL_NODES = map(address, ["2001:db8::1", "2001:db8::2", "fe80::1", "ff02::1"])


def ip(protocol, payload, source=HOST, destination=DEVICE, hops=255):
    mac = b"\x33\x33" + destination[12:] if destination[0] == 0xFF else DEVICE_MAC
    header = struct.pack("!IHBB", 6 << 28, len(payload), protocol, hops) + source + destination
    return mac + HOST_MAC + b"\x86\xdd" + header + payload


def summed(protocol, message, at, source=HOST, destination=DEVICE):
    return replaced(message, at, checksum(source + destination + struct.pack("!II", len(message), protocol) + message))


def icmp(kind, body, source=HOST, destination=DEVICE, hops=255):
    return ip(ICMP6, summed(ICMP6, bytes([kind, 0, 0, 0]) + body, 2, source, destination), source, destination, hops)


def fragments(frame, size=1232, number=1):
    payload = frame[54:]
    return [
        ip(FRAGMENT, struct.pack("!BxHI", frame[20], at | (at + size < len(payload)), number) + payload[at:at + size])
        for at in range(0, len(payload), size)
    ]


def ping(data, source=HOST):
    return icmp(128, bytes(4) + data, source)


def solicitation(source=HOST):
    return icmp(135, bytes(4) + DEVICE + b"\x01\x01" + HOST_MAC, source, address("ff02::1:ff00:2"))


def router_advertisement(prefix, router=ROUTER):
    option = struct.pack("!BBBBIII", 3, 4, 64, 0xC0, 3600, 1800, 0) + prefix
    return icmp(134, struct.pack("!BBHII", 64, 0, 1800, 0, 0) + option, router, ALL_NODES)


def udp(data, port=7):
    return ip(UDP, summed(UDP, struct.pack("!HHHH", 40000, port, 8 + len(data), 0) + data, 6))


def tcp(sequence, acknowledgment, flags=ACK, data=b""):
    segment = struct.pack("!HHIIBBHI", 40000, 7, sequence, acknowledgment, 5 << 4, flags, 65535, 0) + data
    return ip(TCP, summed(TCP, segment, 16))


def every_kind(size=1000):
    """Frames that draw each kind of message from the device, whose first sequence number is taken to be 0."""
    query = struct.pack("!HH", 1, 0) + bytes(16)
    return [
        solicitation(), icmp(136, b"\x60\0\0\0" + HOST + b"\x02\x01" + HOST_MAC),
        router_advertisement(address("2001:db8:1::")), ping(pattern(56)),
        *fragments(ping(pattern(2 * size)), size // 8 * 8), fragments(ping(pattern(99)), 48, 2)[0],
        udp(pattern(size)), udp(pattern(size), port=9), ip(253, pattern(20)),
        ip(DESTINATION, bytes([UDP, 0, 0x80, 4, 0, 0, 0, 0]) + udp(b"x")[54:]),
        ip(ROUTING, bytes([UDP, 0, 4, 1, 0, 0, 0, 0]) + udp(b"x")[54:]),
        icmp(130, query + bytes(4), ROUTER, ALL_NODES, hops=1), icmp(130, query, ROUTER, ALL_NODES, hops=1),
        tcp(0, 0, SYN), tcp(1, 1), tcp(1, 1, data=pattern(size)),
        icmp(2, struct.pack("!I", 1280) + ip(TCP, struct.pack("!HHI", 7, 40000, 1), DEVICE, HOST)[14:])
    ]
