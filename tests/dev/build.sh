# shellcheck shell=bash
# Out-of-tree builds, one build-FLAVOUR folder for each set of compiler flags.

cores=$(nproc)

# Runs a command, and shows its output, less make's progress, only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        grep -vE '^  [A-Z]+ +[^ ]+$' <<<"$output" >&2
        return 1
    }
}

bootstrap() {
    if [[ -e config.status ]]; then
        echo "Running make distclean: Autoconf cannot build beside a configured source tree" >&2
        quietly make distclean
    fi
    [[ -e configure && -e Makefile.in ]] || quietly autoreconf -i
}

# Lets every checkout share one cache.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

# Prints a flavour's arguments for configure, one a line.
flavour_options() {
    local flags
    case $1 in
    release) flags='-O3 -g' ;;
    plain) flags='-O2 -g -D_FORTIFY_SOURCE=2' ;;
    asan) flags='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' ;;
    tsan) flags='-O1 -g1 -fsanitize=thread' ;;
    dist) flags=-O0 ;;
    esac
    printf '%s\n' "CFLAGS=$flags" "CXXFLAGS=$flags"
    [[ $1 == release || $1 == dist ]] || echo --disable-static
    [[ $1 == release || $1 == plain ]] || echo --disable-lto
    # A compiler that nobody has tried may warn of anything, and that must not stop a user.
    if [[ $1 == plain && (-n ${CI:-} || $(host_system) == debian12) ]]; then
        echo --enable-werror
    fi
    if command -v ccache >/dev/null; then
        printf '%s\n' "CC=ccache ${CC:-gcc}"
        ! command -v "${CXX:-g++}" >/dev/null || echo "CXX=ccache ${CXX:-g++}"
    fi
}

# Configures again when an optional library comes or goes, and starts afresh when the flags change.
configure_flavour() {
    local folder=build-$1 options flags libraries
    bootstrap
    # That flavour is configured by tests/fuzz/run.
    [[ $1 != fuzz ]] || return 0
    mapfile -t options < <(flavour_options "$1")
    flags=$(printf '%s\n' "${options[@]}" | grep -v =ccache)
    libraries=$(pkg-config --modversion check libpq openssl 2>&1 || true)
    cmp -s "$folder/flags" - <<<"$flags" || rm -rf "$folder"
    ! cmp -s "$folder/libraries" - <<<"$libraries" || return 0
    echo "Building in $folder" >&2
    mkdir -p "$folder"
    (cd "$folder" && quietly ../configure "${options[@]}")
    echo "$flags" >"$folder/flags"
    echo "$libraries" >"$folder/libraries"
}

# build FLAVOUR [MAKE-ARGUMENT...]
# "all" and "check" start a second make, which would race with any other goal: give them alone.
build() {
    configure_flavour "$1"
    quietly make -C "build-$1" --keep-going -j"$cores" "${@:2}"
}

# Prints the value of a make expression, one shell word a line.
make_words() {
    quietly make -C "build-$1" Makefile config.h
    make -s -C "build-$1" --eval "words: ; @printf '%s\\n' $2" words
}
