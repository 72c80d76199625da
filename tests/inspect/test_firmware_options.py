"""`options --elf` on firmware whose ELF file shows less than usual."""
import pathlib
import struct

from support.programs import DATA, run, tool

RAM = 0x20000000


def compile_stub(*flags):
    run(tool("arm-none-eabi-gcc"), "-mcpu=cortex-m4", "-nostdlib", "-fno-toplevel-reorder",
        f"-Wl,-n,-Ttext=0x08000000,-Tdata={RAM:#x}", DATA / "field-cases/firmware-stub.c", *flags)


def compress_data(path):
    """Keil's linker gives the section its packed size, so that later variables lie past its end."""
    elf = bytearray(pathlib.Path(path).read_bytes())
    (table,), (count,) = struct.unpack_from("<I", elf, 32), struct.unpack_from("<H", elf, 48)
    (header,) = [at for at in range(table, table + 40 * count, 40) if struct.unpack_from("<I", elf, at + 12)[0] == RAM]
    struct.pack_into("<I", elf, header + 20, 16)
    pathlib.Path(path).write_bytes(elf)


def test_a_firmware_that_was_linked_did_compile(pbufkit):
    compile_stub("-g3", "-o", "firmware.elf")
    text = pbufkit("options", "--elf", "firmware.elf", "--fail-on-drop").stdout
    assert text.startswith("The firmware was built") and "error:" not in text


def test_compressed_data_changes_nothing(pbufkit):
    compile_stub("-g", "-o", "firmware.elf")
    before = pbufkit.report("options", "--elf", "firmware.elf")
    compress_data("firmware.elf")
    assert pbufkit.report("options", "--elf", "firmware.elf") == before
    assert before["options"]["MEM_LIBC_MALLOC"]["value"] == 0


def test_lwip_without_debug_information_is_named_as_what_is_missing(pbufkit):
    compile_stub("-c", "-DONLY_LIBRARY", "-o", "lwip.o")
    compile_stub("-g", "-DONLY_APPLICATION", "lwip.o", "-o", "firmware.elf")
    report = pbufkit.report("options", "--elf", "firmware.elf", "--fail-on-drop", status=2)
    assert [report["options"][name]["value"] for name in ("MEM_LIBC_MALLOC", "MEMP_MEM_MALLOC", "LWIP_DHCP")] == [
        0, 0, None]
    (problem,) = report["problems"]
    pathlib.Path("ram.bin").write_bytes(bytes(8192))
    for message in (problem["message"], pbufkit.refusal("inspect", "firmware.elf", f"--ram=ram.bin@{RAM}")):
        assert "no debug information on lwIP's own files" in message
