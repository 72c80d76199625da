"""Made-up TCP connections between the host and the device of `frames`, as both directions of a capture."""
import struct

from support import frames
from support.frames import ACK, FIN, PSH, RST, SYN

HOST, DEVICE = False, True


class Talk:
    """Each call adds records at the present time, which `wait` moves on. Times are microseconds."""

    def __init__(self, ports=(40000, 80), opener=HOST, start=0, round_trip=200, initial=1000):
        self.ports, self.now, self.round_trip, self.records = ports, start, round_trip, []
        self.next = {HOST: initial, DEVICE: 2**32 - 500}  # The device's numbers wrap.
        self.said = {HOST: b"", DEVICE: b""}
        self.segment(opener, SYN)
        self.segment(not opener, SYN | ACK)
        self.segment(opener)

    def segment(self, side, flags=ACK, data=b"", window=None):
        """It is captured beside the device, so the host's come a round trip late."""
        self.now += 10 if side == DEVICE or data else self.round_trip
        frame = frames.tcp(self.next[side] % 2**32, self.next[not side] if flags & ACK else 0, flags, data, self.ports,
                           side)
        if window is not None:
            frame = frames.replaced(frame, 48, struct.pack("!HH", window, 0))
        self.records.append((self.now, frame))
        self.next[side] += len(data) + bool(flags & (SYN | FIN))
        self.said[side] += data
        return self

    def say(self, side, data):
        for at in range(0, len(data), 2920):
            for part in filter(None, (data[at:at + 1460], data[at + 1460:at + 2920])):
                self.segment(side, ACK | PSH, part)
            self.segment(not side)
        return self

    def wait(self, microseconds):
        self.now += microseconds
        return self

    def close(self, side=HOST):
        return self.segment(side, ACK | FIN).segment(not side, ACK | FIN).segment(side)

    def reset(self, side):
        return self.segment(side, RST | ACK)


def web(**options):
    """A request, and a long answer after 20 ms."""
    return Talk(**options).say(HOST, b"GET /\r\n").wait(20_000).say(DEVICE, frames.pattern(20_000)).close(DEVICE)


def merged(*talks):
    return sorted((record for talk in talks for record in talk.records), key=lambda record: record[0])


def streams(recorded):
    """The bytes of each connection that begins with a SYN, in the order of those: (the host's, the device's)."""
    found, latest = [], {}
    for frame in recorded:
        if frame[12:14] != b"\x08\x00" or frame[23] != frames.TCP:
            continue
        side = frame[26:30] == frames.DEVICE_IP
        key = frame[30:34] + frame[36:38] + frame[34:36] if side else frame[26:30] + frame[34:38]
        (sequence,) = struct.unpack("!I", frame[38:42])
        if frame[47] == SYN and latest.get(key, {}).get(side, [None])[0] != sequence + 1:
            latest[key] = {HOST: [None, bytearray()], DEVICE: [None, bytearray()]}
            found.append(latest[key])
        if frame[47] & SYN:
            latest[key][side][0] = sequence + 1
        elif data := frame[34 + (frame[46] >> 4) * 4:]:
            first, stream = latest[key][side]
            at = (sequence - first) % 2**32
            if at >= 2**31:  # A keep-alive from before the first byte.
                continue
            stream.extend(bytes(max(at - len(stream), 0)))
            stream[at:at + len(data)] = data
    return [(bytes(each[HOST][1]), bytes(each[DEVICE][1])) for each in found]
