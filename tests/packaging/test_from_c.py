"""The installed library under a C compiler, which is not the one that built it."""
import pathlib

import pytest

from support.programs import run, tool

pytestmark = [pytest.mark.release_only, pytest.mark.slow]

PORT = pathlib.Path(__file__).parent / "lwip_port"


def compile_port(installed, compiler, *flags, source="threads.c", status=0):
    (headers,) = installed.rglob("include")
    (library,) = installed.rglob("libpbufkit-mem.a")
    return run(tool(compiler), "-std=c11", "-Wall", "-Wextra", "-Werror", "-I", headers, *flags, PORT / source,
               library, "-pthread", "-oport", status=status)


@pytest.mark.parametrize(("compiler", "alignment"), [("clang", 1), ("clang", 8), ("gcc", 4), ("gcc", 32)])
def test_the_heap_for_lwip_links_without_the_cpp_library_and_serves_two_threads(installed, compiler, alignment):
    compile_port(installed, compiler, "-I", PORT, "-fno-lto", "-DSYS_LIGHTWEIGHT_PROT=1",
                 f"-DMEM_ALIGNMENT={alignment}")
    assert run("./port").stdout == "0 assertions, 0 used\n1 assertions, 1 illegal frees\n"


def test_it_refuses_threads_without_a_lock(installed):
    flags = ["-I", PORT, "-DSYS_LIGHTWEIGHT_PROT=0", "-DMEM_ALIGNMENT=4"]
    assert "needs_SYS_LIGHTWEIGHT_PROT" in compile_port(installed, "gcc", *flags, status=1).stderr
    compile_port(installed, "gcc", *flags, "-DPBUFKIT_LWIP_ONE_THREAD=1")


@pytest.mark.parametrize(("place", "own_bytes"), [
    ("dma_ram", 1), ("&dma_ram[0]", 1), ("((size_t)dma_ram)", 1),
    ("((void *)&dma_ram[0])", 4035),  # As long as the macro's own name.
])
def test_it_lies_at_the_heap_pointer_and_within_mem_size(installed, place, own_bytes):
    compile_port(installed, "gcc", "-I", PORT, "-pedantic", f"-DPLACE={place}", source="placed.c")
    assert run("./port").stdout == f"{own_bytes} bytes of its own\n"


def test_it_refuses_the_c_librarys_malloc(installed):
    flags = ["-I", PORT, "-DSYS_LIGHTWEIGHT_PROT=1", "-DMEM_ALIGNMENT=4", "-DMEM_LIBC_MALLOC=1"]
    assert "needs_MEM_LIBC_MALLOC_0" in compile_port(installed, "gcc", *flags, status=1).stderr


def test_it_refuses_an_lwip_that_would_ignore_it(installed):
    pathlib.Path("lwip").mkdir()
    pathlib.Path("lwip/init.h").write_text((PORT / "lwip/init.h").read_text().replace("REVISION 1", "REVISION 0"))
    assert "needs lwIP 2.2.1" in compile_port(installed, "gcc", "-I.", status=1).stderr


def test_no_archive_has_code_that_only_one_compiler_can_read(installed):
    archives = list(installed.rglob("*.a"))
    assert len(archives) == 6 and ".gnu.lto_" not in run("readelf", "--sections", "--wide", *archives).stdout
