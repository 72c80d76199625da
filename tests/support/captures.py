"""Capture files, written and read without the product. A record is (microseconds, frame)."""
import pathlib
import struct

START = 1_700_000_000 * 10**6


def evenly(frames, gap=1000):
    return [(number * gap, frame) for number, frame in enumerate(frames)]


def as_link_type(frame, link_type):
    """An Ethernet frame as another kind of interface would show it."""
    source, ethertype, packet = frame[6:12], frame[12:14], frame[14:]
    headers = {0: struct.pack("<I", 2), 1: frame[:14], 108: struct.pack(">I", 2),
               113: struct.pack(">HHH8s", 0, 1, 6, source) + ethertype,
               276: ethertype + struct.pack(">HIHBB8s", 0, 1, 1, 0, 6, source)}
    return headers.get(link_type, b"") + packet


def pcap(records, link_type=1, order="<", nanoseconds=False, snap_length=262144):
    parts = [struct.pack(order + "IHHqII", 0xA1B23C4D if nanoseconds else 0xA1B2C3D4, 2, 4, 0, snap_length, link_type)]
    for time, frame in records:
        seconds, fraction = divmod(START + time, 10**6)
        whole = as_link_type(frame, link_type)
        kept = whole[:snap_length]
        parts.append(struct.pack(order + "IIII", seconds, fraction * (1000 if nanoseconds else 1), len(kept),
                                 len(whole)) + kept)
    return b"".join(parts)


def block(kind, body, order):
    body += bytes(-len(body) % 4)
    length = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + length + body + length


def pcapng(records, link_types=(1,), order="<"):
    """The records go to the interfaces in turn. Each has its own snap length, and every second one nanoseconds."""
    parts = [block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)]
    for index, link_type in enumerate(link_types):
        resolution = struct.pack(order + "HHB3xI", 9, 1, 9, 0) if index % 2 else b""
        parts.append(block(1, struct.pack(order + "HHI", link_type, 0, 262144 - index) + resolution, order))
    for number, (time, frame) in enumerate(records):
        index = number % len(link_types)
        data = as_link_type(frame, link_types[index])
        stamp = divmod((START + time) * (1000 if index % 2 else 1), 2**32)
        parts.append(block(6, struct.pack(order + "5I", index, *stamp, len(data), len(data)) + data, order))
    return b"".join(parts)


def untidy_pcapng(records):
    """Two sections of different byte orders and link types, with a block of an unknown kind between."""
    half = len(records) // 2
    return pcapng(records[:half], (1, 113)) + block(0xBAD, b"custom", "<") + pcapng(records[half:], (101, 1), ">")


def save(content, name="in.pcap"):
    pathlib.Path(name).write_bytes(content)
    return name


def frames_in(path):
    """Of a little-endian pcap."""
    content, at, frames = pathlib.Path(path).read_bytes(), 24, []
    while at < len(content):
        (length,) = struct.unpack_from("<I", content, at + 8)
        frames.append(content[at + 16:at + 16 + length])
        at += 16 + length
    return frames
