"""Building a user's program against an installed library, with the flags that pkg-config gives."""
import os
import pathlib

from support.programs import run


def flags_of(package, folder, staged=True):
    """`staged` says that `folder` is a DESTDIR, and not the prefix itself."""
    (description,) = folder.rglob("pbufkit.pc")
    environment = os.environ | {"PKG_CONFIG_PATH": str(description.parent)}
    prefix = run("pkg-config", "--variable=prefix", package, env=environment).stdout.strip()
    moved = [f"--define-variable=prefix={folder}{prefix}"] if staged else []
    return run("pkg-config", *moved, "--cflags", "--libs", package, env=environment).stdout.split()


def build_against(source, folder, *flags, language="c++", package="pbufkit", staged=True):
    library = flags_of(package, folder, staged)
    compiler = ["g++", "-std=c++20"] if language == "c++" else ["clang", "-std=c99"]
    run(*compiler, "-Wall", "-Wextra", "-Werror", *flags, "-x", language, "-", *library, "-oexample",
        input=source.encode())
    return pathlib.Path("example").resolve()


def build_and_run(*arguments, **options):
    return run(build_against(*arguments, **options)).stdout
