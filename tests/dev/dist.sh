# shellcheck shell=bash
# Checks the release tarball: that it is complete, and that what it installs works.

add_step check dist @libraries

require_complete_tarball() {
    local missing
    [[ -e .git ]] || return 0
    missing=$(git ls-files | sort | comm -23 - <(tar -tf "$1" | cut -d / -f 2- | sort))
    [[ -z $missing ]] || { printf 'The tarball lacks:\n%s\n' "$missing" && return 1; }
}

# distcheck also runs tests/install/check on what the tarball installs, here outside the checkout.
# It leaves out the suites, which other steps run on the same files.
step_dist() {
    local source=$PWD options
    scratch=$(mktemp -d)
    trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
    mapfile -t options < <(flavour_options dist)
    (cd "$scratch" && "$source/configure")
    CCACHE_BASEDIR=$scratch make -C "$scratch" -j"$(nproc)" distcheck \
        DISTCHECK_CONFIGURE_FLAGS="${options[*]@Q}" TESTS= check_PROGRAMS= check_LTLIBRARIES=
    require_complete_tarball "$scratch"/tqd-*.tar.gz
}
