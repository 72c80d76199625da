#!/usr/bin/env bash
# clang-tidy on every source. It goes by Meson's unity files, since most of its time is spent in headers.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# shellcheck source=.ci/setup.sh
source "$root/.ci/setup.sh"

export GLIBC_TUNABLES=$huge_pages
folder=$root/build/variants/tidy
CC=clang-22 CXX=clang++-22 configure "$folder" -Dtests=unit -Dbenchmarks=true -Db_lto=false -Dwerror=false \
    -Dunity_size=128 -Dbuild_once=true -Doptimization=0 -Db_staticpic=false
precompiled=apps/precompiled/system_headers.pch
compile "$folder" "$precompiled"
cd "$root"
tidy() { xargs -P "$(nproc)" -I{} clang-tidy-22 --quiet {} -- -std=c++20 "${includes[@]}" "$@"; }
includes=(-Iapps/{support,render,capture,analysis,boards,boards/pbufkit,rig}/include -Iapps/lwip -I{mem,pbuf,stack,netif}/include -Istack/src)
mapfile -t arm_headers < <(arm-none-eabi-g++ -mcpu=cortex-m4 -xc++ -E -v /dev/null 2>&1 |
    sed -n 's|^ \(/[^ ]*\)$|-isystem\1|p')

status=0
# In Meson's order the largest files come early. In run-clang-tidy's, one may come last and leave a core idle.
grep -oP '"file": "\K[^"]+' "$folder/compile_commands.json" |
    env -C "$folder" xargs -P "$(nproc)" -I{} clang-tidy-22 --quiet -p . {} || status=1
printf '%s\n' tests/fuzz/*.cpp | tidy -pthread -include-pch "$folder/$precompiled" || status=1
printf '%s\n' apps/firmware/*.cpp tests/firmware/*.cpp pbuf/src/sum.cpp |
    tidy --target=thumbv7em-none-eabi -fno-exceptions -Itests -Iapps/firmware "${arm_headers[@]}" || status=1
# The linker dictates the names of the probe's wrappers, and its table keeps addresses as numbers.
clang-tidy-22 --quiet apps/probe/*.c \
    --checks=-bugprone-reserved-identifier,-readability-implicit-bool-conversion,-performance-no-int-to-ptr -- \
    --target=thumbv7em-none-eabi -Itests/inspect/probed -isystem/usr/include/lwip "${arm_headers[@]}" || status=1
exit "$status"
