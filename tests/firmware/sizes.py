"""Prints the flash that each layer takes in the echo firmware, from the linker's map: sizes.py FOLDER/echo.map.

Link-time optimisation mixes the layers, so build with -Db_lto=false for this.
"""
import collections
import pathlib
import re
import sys

SECTION = re.compile(r"^ \.(?:text|rodata|vectors|init_array)\S*\s+0x\w+ +(0x\w+) (.*)", re.M)

flash = collections.Counter()
for size, origin in SECTION.findall(pathlib.Path(sys.argv[1]).read_text().split("Linker script and memory map")[1]):
    layer = re.search(r"libpbufkit-(\w+)", origin)
    flash[layer[1] if layer else "example"] += int(size, 16)
for name, size in flash.items():
    print(name, size)
