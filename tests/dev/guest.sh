# shellcheck shell=bash
# The steps that build the Debian packages and test them in a guest.

guest=build-guest

needs guest build-essential debhelper e2fsprogs lintian mmdebstrap qemu-system-x86 systemd

run_guest() {
    local test tests=()
    for test in tests/guest/test_*.py; do
        test=${test##*/test_}
        tests+=("${test%.py}")
    done
    for test; do
        [[ -e tests/guest/test_$test.py ]] || {
            echo "There is no guest test \"$test\". There are: ${tests[*]}" >&2
            exit 2
        }
    done
    (($#)) || set -- "${tests[@]}"

    install_for guest
    mkdir -p "$guest"
    if ! cmp -s tests/guest/make-image "$guest/made-by"; then
        echo "Making the guest's image" >&2
        as_root tests/guest/make-image "$guest"
        cp tests/guest/make-image "$guest/made-by"
    fi
    perform_steps packages lintian "${@/#/guest-}"
}

step_packages() {
    rm -rf "$guest/packages" "$guest/source"
    mkdir "$guest/source"
    build release dist
    tar -xf build-release/tqd-*.tar.gz -C "$guest/source"
    (cd "$guest"/source/tqd-* && DEB_BUILD_OPTIONS='nocheck noautodbgsym' \
        dpkg-buildpackage --no-sign --build-profiles=nocheck)
    mkdir "$guest/packages"
    cp "$guest"/source/{tqd,libtq0}_*.deb "$guest/packages"
}

step_lintian() {
    lintian --allow-root --fail-on error,warning "$guest"/source/*.changes
}

step_guest() {
    local counts
    counts=$(tests/guest/boot "$guest" "$1")
    tally "${counts% *}" "${counts#* }"
}
