"""Runs the Cortex-M4 benchmark under QEMU, and prints it beside lwIP's recorded counts: counts.py FOLDER/counts.elf."""
import csv
import pathlib
import struct
import subprocess
import sys
import tempfile

WORK = ["pool packet", "heap packet", "checksum", "UDP echo", "TCP echo"]
RECORDED = pathlib.Path(__file__).parent / "lwip_counts.tsv"


def measure(image):
    """Instructions by work and size."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["qemu-system-arm", "-machine", "mps2-an386", "-nographic", "-nic", "none", "-semihosting",
                        "-icount", "shift=0", "-kernel", pathlib.Path(image).resolve()],
                       cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=True)
        records = struct.iter_unpack("<III", pathlib.Path(folder, "counts.bin").read_bytes())
    return {(WORK[work], size): count for work, size, count in sorted(records)}


def recorded():
    """lwIP's instructions by work and size."""
    with RECORDED.open() as file:
        return {(row["work"], int(row["bytes"])): int(row["lwip"]) for row in csv.DictReader(file, delimiter="\t")}


def main():
    theirs = recorded()
    print("| work | bytes | instructions | lwIP |\n|---|--:|--:|--:|")
    for (work, size), count in measure(sys.argv[1]).items():
        print(f"| {work} | {size} | {count} | {theirs[work, size]} |")


if __name__ == "__main__":
    main()
