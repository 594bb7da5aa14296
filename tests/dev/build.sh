# shellcheck shell=bash
# Out-of-tree builds, one build-FLAVOUR folder for each set of compiler flags.

cores=$(nproc)

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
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

configure_flavour() {
    local flags options=(--disable-static --disable-lto --enable-werror)
    case $1 in
    release) flags='-O3 -g' options=() ;;
    plain) flags='-O2 -g -D_FORTIFY_SOURCE=2' ;;
    asan) flags='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' ;;
    tsan) flags='-O1 -g -fsanitize=thread' ;;
    esac
    bootstrap
    [[ ! -e build-$1/Makefile ]] || return 0
    echo "Building in build-$1" >&2
    mkdir -p "build-$1"
    (cd "build-$1" && quietly ../configure "${options[@]}" CFLAGS="$flags" CXXFLAGS="$flags")
}

# build FLAVOUR [MAKE-ARGUMENT...]
# "all" and "check" start a second make, which would race with any other goal: give them alone.
build() {
    configure_flavour "$1"
    quietly make -C "build-$1" -j"$cores" "${@:2}"
}

# Prints the value of a make expression, one shell word a line.
make_words() {
    quietly make -C "build-$1" Makefile config.h
    make -s -C "build-$1" --eval "words: ; @printf '%s\\n' $2" words
}
