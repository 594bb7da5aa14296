# shellcheck shell=bash
# Builds the Debian packages from the release tarball, for the system that it runs on.

add_step package debs build-essential debhelper dh-python libpq-dev libssl-dev python3 systemd
add_step package lintian lintian
# Debian 12 has systemd.pc in systemd itself.
[[ $(host_system) =~ debian12|ubuntu22 ]] || needs debs systemd-dev

run_package() {
    perform_group package "$@"
}

step_debs() {
    rm -rf build-package build-dist/tqd-*.tar.gz
    mkdir build-package
    build dist dist
    tar -xf build-dist/tqd-*.tar.gz -C build-package
    cd build-package/tqd-* || return
    PATH=/usr/lib/ccache:$PATH DEB_BUILD_OPTIONS='nocheck noautodbgsym' \
        dpkg-buildpackage --no-sign --build-profiles=nocheck
}

step_lintian() {
    lintian --allow-root --fail-on error,warning build-package/*.changes
}
