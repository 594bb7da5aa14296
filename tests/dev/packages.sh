# shellcheck shell=bash
# Finds the packages that a command lacks, and installs them where apt can.

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

has_apt() {
    command -v apt-get >/dev/null && [[ -e /etc/debian_version ]]
}

# Other systems name their packages differently, so look for what the Debian package provides.
is_provided() {
    case $1 in
    check) pkg-config --exists check ;;
    libjson-c-dev) pkg-config --exists json-c ;;
    libsqlite3-dev) pkg-config --exists sqlite3 ;;
    libsystemd-dev) pkg-config --exists libsystemd ;;
    libc6-dev) cc -E -include stdio.h - </dev/null ;;
    libev-dev) cc -E -include ev.h - </dev/null ;;
    libclang-rt-dev) compgen -G "$(clang -print-runtime-dir)/*fuzzer*" ;;
    python3-*) python3 -c "import ${1#python3-}" ;;
    tzdata) [[ -e ${TZDIR:-/usr/share/zoneinfo}/UTC ]] ;;
    nodejs) command -v node ;;
    redis-tools) command -v redis-cli ;;
    systemd) command -v systemd-analyze ;;
    *) command -v "$1" ;;
    esac &>/dev/null
}

is_installed() {
    if has_apt; then
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$1" 2>/dev/null) =~ (^| )installed ]]
    else
        is_provided "$1"
    fi
}

need_packages() {
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ! has_apt || ! { ((EUID == 0)) || command -v sudo >/dev/null; }; then
        echo "Install these first (Debian's names): ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable third-party source must not stop an install from the others.
    as_root apt-get -qq update >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}
