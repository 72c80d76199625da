#!/bin/sh
# Run by `meson install` with the library folder. It leaves only machine code in the archives.
set -eu
case $1 in
/*) folder=${DESTDIR-}$1 ;;
*) folder=$MESON_INSTALL_DESTDIR_PREFIX/$1 ;;
esac
for archive in "$folder"/libpbufkit-*.a; do
    objcopy --wildcard --remove-section='.gnu.lto_*' --remove-section='.gnu.debuglto_*' "$archive"
done
