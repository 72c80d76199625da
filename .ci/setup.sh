# shellcheck shell=bash disable=SC2034
# Installing and building, for the launch scripts. They set `root` first. All messages go to standard error.
: "${root:?}"

product_packages=(g++ cpp meson ninja-build pkg-config libpcap-dev libboost-dev libboost-filesystem-dev libcli11-dev
    libfmt-dev nlohmann-json3-dev zlib1g-dev libarchive-dev libelf-dev libdw-dev)
bench_packages=(libbenchmark-dev liblwip-dev libmimalloc-dev tcpdump iproute2 python3)
fuzz_packages=(clang libclang-rt-dev mold)
test_packages=(libgtest-dev librapidcheck-dev python3-pytest python3-pytest-xdist iproute2 iputils-ping nftables time
    zstd lz4 liblwip-dev)
slow_test_packages=(git tshark man-db chromium chromium-driver python3-selenium gcc-arm-none-eabi libnewlib-arm-none-eabi
    libstdc++-arm-none-eabi-newlib qemu-system-arm gdb-multiarch cmake mbpoll curl netcat-openbsd tcpdump "${fuzz_packages[@]}")
# Older versions of clang-tidy also analyse the system's headers, which takes four times as long.
lint_packages=(clang-format clang-22 clang-tidy-22 shellcheck flake8)

# With these, malloc takes huge pages, which makes compilers and clang-tidy about a tenth faster.
huge_pages=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864

fail() {
    echo "$*" >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Where there is no apt, the build is simply tried, and `wanted` is listed if it fails.
install_missing() {
    wanted="$*"
    command -v apt-get >/dev/null || return 0
    local name missing=() available=()
    for name in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
    done
    ((${#missing[@]} != 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq >&2 || fail "Cannot run apt-get. As root, install: ${missing[*]}"
    for name in "${missing[@]}"; do
        if [[ $(LC_ALL=C apt-cache policy "$name") == *"Candidate: "[0-9]* ]]; then
            available+=("$name")
        else
            echo "This system has no package $name. Going on without it." >&2
        fi
    done
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${available[@]}" \
        </dev/null >/dev/null || fail "Cannot install: ${available[*]}"
}

# configure FOLDER [MESON OPTIONS]. CI builds once, so there it is quickest to compile each library as one file.
configure() {
    local folder=$1 log again=()
    shift
    [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
    log=$(meson setup "${again[@]}" "$folder" "$root" ${CI:+-Dwerror=true -Dunity_size=128} \
        ${PBUFKIT_BUILD_ONCE:+-Dbuild_once=true} "$@" 2>&1) ||
        fail "$log"$'\n'"Cannot set up the build. Install what Debian calls: $wanted"
}

# compile FOLDER [TARGETS]. It is silent when there is nothing to do.
compile() {
    [[ $(ninja -n -C "$@") != *"no work to do"* ]] || return 0
    echo "Building in ${1#"$root"/}" >&2
    # A compiler takes up to a gigabyte, so there are no more of them than cores.
    GLIBC_TUNABLES=$huge_pages flock "$1" ninja -j "$(nproc)" -C "$@" >&2 || fail "The build failed."
}

# variant NAME TARGET [MESON OPTIONS] builds in a folder of its own, beside the release build.
variant() {
    local folder=$root/build/variants/$1 target=$2
    shift 2
    [[ -f $folder/build.ninja ]] || configure "$folder" "$@"
    compile "$folder" "$target"
}

# sanitized NAME TARGET LEVEL FLAGS builds with Clang, ASan and UBSan. FLAGS say what the fuzzers get to see.
sanitized() {
    CC=clang CXX=clang++ CC_LD=mold CXX_LD=mold variant "$1" "$2" -Dtests=fuzz -Db_lto=false -Doptimization="$3" \
        -Db_staticpic=false -Db_lundef=false -Dcpp_link_args=-no-pie \
        -Db_sanitize=address,undefined -Dcpp_args="-fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS $4"
}

# One build serves the tests and short runs of the fuzzers, so it counts only branches, which costs little.
build_sanitized() { sanitized sanitize "$1" 0 -fsanitize-coverage=inline-8bit-counters,pc-table; }

run_tests() {
    /usr/bin/python3 -m pytest -c "$root/tests/pytest.ini" --numprocesses=auto "$@"
}
