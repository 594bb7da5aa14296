# shellcheck shell=bash
# Finds the packages that a command lacks, and installs them where apt can.

# The Debian packages of each step, demo and shared set, by its name.
declare -A packages_of

# needs NAME PACKAGE...: a PACKAGE of the form @NAME stands for all that NAME needs.
needs() {
    packages_of[$1]+=" ${*:2}"
}

# Prints the packages that the names need, one a line.
packages_for() {
    local name word
    for name; do
        for word in ${packages_of[$name]:-}; do
            if [[ $word == @* ]]; then packages_for "${word#@}"; else echo "$word"; fi
        done
    done | sort -u
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# debian12, ubuntu24.04 and so on.
host_system() (
    # shellcheck source=/dev/null
    . /etc/os-release
    echo "$ID${VERSION_ID:-}"
)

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
    libpq-dev) pkg-config --exists libpq ;;
    libssl-dev) pkg-config --exists openssl ;;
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
    # Other builds of Node bring their own npm, and conflict with Debian's.
    if has_apt && [[ $1 != npm ]]; then
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$1" 2>/dev/null) =~ (^| )installed ]]
    else
        is_provided "$1"
    fi
}

# The tests start servers of their own. So no package may start one, and PostgreSQL's is told, for
# this run alone, not to create the machine's database.
apt_install() (
    if [[ " $* " == *" postgresql "* ]]; then
        setting=/etc/postgresql-common/createcluster.d/tqd-dev.conf
        trap 'as_root rm -f "$setting"' EXIT
        as_root install -D -m 644 /dev/stdin "$setting" <<<'create_main_cluster = false'
    fi
    as_root env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 apt-get -qq \
        -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@" </dev/null >/dev/null
)

# install_for NAME...
install_for() {
    local package missing=()
    for package in $(packages_for "$@"); do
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
    apt_install "${missing[@]}"
}
