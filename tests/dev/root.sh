# shellcheck shell=bash
# Runs ./dev on another Debian system, in a root that is made once and shared by all checkouts.

cache=/var/cache/tqd-dev

needs roots debian-archive-keyring mmdebstrap rsync

codename_of() {
    case ${1%-i386} in
    debian12) echo bookworm ;;
    debian13) echo trixie ;;
    *) echo "There is no system \"$1\"; see ./dev --help" >&2 && exit 2 ;;
    esac
}

debian_mirror() {
    local mirror
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed 1!d)
    echo "${mirror:-http://deb.debian.org/debian}"
}

# The root has no compiler or library, so the commands in it must install all that they need.
make_root() {
    local root=$cache/$1 codename architecture draft
    codename=$(codename_of "$1")
    architecture=$(dpkg --print-architecture)
    [[ $1 != *-i386 ]] || architecture=i386
    [[ ! -e $root ]] || return 0
    echo "Making $root" >&2
    as_root mkdir -p "$cache"
    draft=$(as_root mktemp -d "$root.XXXXXX")
    as_root chmod 755 "$draft"
    as_root mmdebstrap --quiet --variant=apt --architectures="$architecture" --include=ca-certificates,ccache,mount,tini \
        "$codename" "$draft" "$(debian_mirror)"
    as_root mv -T "$draft" "$root"
}

# in_root SYSTEM FOLDER COMMAND...
in_root() {
    make_root "$1"
    as_root env CI="${CI:-}" tests/dev/enter-root "$cache/$1" "${@:2}"
}

# The root works on a copy, in build-SYSTEM, since its Autotools write other files than the host's.
run_in() {
    local system=${1:-} command=(./dev "${@:2}")
    (($# > 1)) || command=(sh -c './dev demo && ./dev test')
    codename_of "$system" >/dev/null
    install_for roots
    rsync --archive --delete-after --exclude=/.git --filter=':- .gitignore' ./ "build-$system/"
    in_root "$system" "build-$system" "${command[@]}"
}
