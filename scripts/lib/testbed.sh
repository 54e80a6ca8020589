# shellcheck shell=bash
# What the scripts share: the testbed's place, and Debian packages that are unpacked, not installed.

# shellcheck disable=SC2034 # for the scripts that source this
TESTBED=$(realpath -m "${VKMEND_TESTBED:-${XDG_CACHE_HOME:-$HOME/.cache}/vkmend-testbed}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@"; exit 1; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

ARM=aarch64-unknown-linux-gnu

has_rust_target() { [[ -d $(rustc --print target-libdir --target "$1") ]]; }

# Lets cargo build for $ARM, with rustup's target or the testbed's. Fails if there is neither, or no linker.
use_arm_target() {
    local sysroot=$TESTBED/packages/arm-sysroot
    command -v aarch64-linux-gnu-gcc >/dev/null || return 1
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    has_rust_target "$ARM" && return
    grep -qs " $(rustc --version | cut -d' ' -f2)\$" "$sysroot/.recipe" || return 1
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS=--sysroot=$sysroot
}

# Asks by label, because other vendors' repositories also have a suite called bookworm.
debian_mirror() {
    # shellcheck disable=SC2016 # apt expands this itself
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# suite_apt SUITE ARG...: apt-get on that suite alone. It needs no root and leaves the system's apt state as it is.
# ARCHITECTURE chooses another than the machine's.
suite_apt() {
    local state=$work/apt/$1${ARCHITECTURE:+-$ARCHITECTURE} mirror
    if [[ ! -d $state ]]; then
        mirror=$(debian_mirror)
        [[ $mirror ]] || die "apt knows no Debian mirror: run 'apt-get update' as root, then try again"
        mkdir -p "$state/lists/partial"
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$state/sources.list"
        suite_apt "$1" update --error-on=any -o Acquire::Languages=none \
            -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false
    fi
    apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$state/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$state" \
        -o APT::Sandbox::User="$(id -un)" \
        ${ARCHITECTURE:+-o "APT::Architecture=$ARCHITECTURE" -o "APT::Architectures=$ARCHITECTURE"} "${@:2}"
}

# unpack_debs DIR SUITE PACKAGE...
unpack_debs() {
    local debs deb
    debs=$(mktemp -d -p "$work")
    (cd "$debs" && suite_apt "$2" download "${@:3}")
    mkdir -p "$1"
    for deb in "$debs"/*.deb; do
        say "unpacking ${deb##*/}"
        dpkg-deb --extract "$deb" "$1"
    done
}

# unpack_root DIR SUITE PACKAGE...: those and all that they depend on, as a root for scripts/lib/container.
unpack_root() {
    local closure
    closure=$(suite_apt "$2" install --simulate --no-install-recommends dash "${@:3}" | awk '/^Inst/ { print $2 }')
    # shellcheck disable=SC2086 # one package a word
    unpack_debs "$1" "$2" $closure
    mkdir -p "$1/etc"
}

# provide NAME FETCHER ARG...: fills $TESTBED/packages/NAME, unless the same call has already finished there.
provide() {
    local dir=$TESTBED/packages/$1 recipe=${*:2}
    [[ -f $dir/.recipe && $(<"$dir/.recipe") == "$recipe" ]] && return
    say "fetching into $dir: ${*:3}"
    rm -rf "$dir"
    "$2" "$dir" "${@:3}"
    # As a condition, this function goes on after a failure.
    local status=$?
    ((status == 0)) && echo "$recipe" >"$dir/.recipe"
}

# manifest FILE LIBRARY: that manifest with an absolute library path, so that it needs no search path.
manifest() {
    sed -E "s|(\"library_path\": *)\"[^\"]*\"|\1\"$2\"|" "$1"
}

games_root() {
    provide games unpack_root sid godot glmark2-x11 libglx-mesa0 libgl1 mesa-vulkan-drivers vulkan-validationlayers \
        libxcursor1 libxi6 libxinerama1 libxrandr2 libxkbcommon0
}

suites_root() {
    provide suites unpack_root sid piglit llama.cpp-tests libggml0-backend-vulkan libegl-mesa0 libgl1-mesa-dri \
        mesa-vulkan-drivers vulkan-validationlayers spirv-tools
}
