# shellcheck shell=bash disable=SC2154 # cache comes from root.sh
# The steps that test the Debian packages in a guest. They are built in a root of its release.

needs guest @roots e2fsprogs git qemu-system-x86
needs image cron dbus dbus-user-session libjson-c5 libpam-systemd libsqlite3-0 postgresql python3 \
    sudo systemd tzdata

# Version 0.1.0, which test_upgrade.py starts from. It cannot run on Debian 13.
first_release=3e6c28d

run_guest() {
    local test tests=()
    guest_system=debian13
    [[ ${1:-} != debian1[23] ]] || { guest_system=$1 && shift; }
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
    make_image
    run_in "$guest_system" package debs
    rm -rf build-guest/packages
    mkdir -p build-guest/packages
    cp "build-$guest_system"/build-package/*.deb build-guest/packages
    perform_steps "${@/#/guest-}"
}

# An image is named for what it was made from, so a change makes a new one.
make_image() {
    local packages
    packages=$(packages_for image | paste -sd ,)
    image=$cache/guest-$guest_system-$(cat tests/guest/make-image - <<<"$packages" | sha256sum | cut -c -12)
    [[ ! -e $image/root.img ]] || return 0
    echo "Making $image" >&2
    as_root tests/guest/make-image "$image" "$(codename_of "$guest_system")" "$(debian_mirror)" \
        "$packages"
}

package_first_release() {
    local folder=build-guest/$first_release
    if ! compgen -G "$folder/tqd_*.deb" >/dev/null; then
        mkdir -p "$folder"
        git archive --prefix=source/ "$first_release" | tar -x -C "$folder"
        in_root "$guest_system" "$folder" env -C source DEB_BUILD_OPTIONS='nocheck noopt' \
            dpkg-buildpackage --build=binary --no-sign --build-profiles=nocheck
    fi
    mkdir build-guest/packages/first
    cp "$folder"/{tqd,libtq0}_*.deb build-guest/packages/first
}

step_guest() {
    local counts
    if [[ $1 == upgrade ]]; then
        [[ $guest_system == debian12 ]] || skip "needs: ./dev guest debian12 upgrade"
        package_first_release
    fi
    counts=$(tests/guest/boot "$image" build-guest "$1")
    tally "${counts% *}" "${counts#* }"
}
