#!/usr/bin/env bash
# clang-tidy on every source. It goes by Meson's unity files, since most of its time is spent in headers.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# shellcheck source=.ci/setup.sh
source "$root/.ci/setup.sh"

folder=$root/build/variants/tidy
CC=clang CXX=clang++ configure "$folder" -Dtests=unit -Dbenchmarks=true -Db_lto=false
cd "$root"
tidy() { xargs -P "$(nproc)" -I{} clang-tidy --quiet --config-file=.clang-tidy {} "$@" 2>&1; }
includes=(-Iapps "-I$folder/apps" -I{mem,pbuf,stack,netif}/include)
firmware_headers=$(arm-none-eabi-g++ -mcpu=cortex-m4 -xc++ -E -v /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$|-isystem\1|p')

status=0
{
    python3 -c 'import json, sys
for entry in json.load(sys.stdin): print(entry["directory"], entry["file"], sep="/")' <"$folder/compile_commands.json" |
        tidy -p "$folder" || status=1
    printf '%s\n' tests/fuzz/*.cpp | tidy -- -std=c++20 "${includes[@]}" || status=1
    # shellcheck disable=SC2086
    printf '%s\n' apps/firmware/*.cpp |
        tidy -- -std=c++20 --target=thumbv7em-none-eabi -fno-exceptions "${includes[@]}" $firmware_headers || status=1
} > >(grep -v 'warnings\? generated')
exit "$status"
