# shellcheck shell=bash
# A short tour of tqd, against a daemon of its own.

add_step demo tour

run_demo() {
    local name=${1:-tour}
    declare -F "demo_$name" >/dev/null || {
        echo "There is no demo \"$name\". There are: $(steps_of demo)" >&2
        exit 2
    }
    install_for build "$name"
    PATH=$PWD/build-plain:$PATH
    "demo_$name"
}

say() {
    printf '\n# %s\n' "$1"
}

# Prints a command as one would type it, and runs it.
show() {
    echo "\$ $1"
    eval "$1"
}

demo_tour() {
    build plain tqd tqctl
    scratch=$(mktemp -d)
    export TQD_SOCKET=$scratch/tqd.sock
    tqd --state-dir "$scratch/state" 2>"$scratch/log" &
    daemon=$!
    trap 'kill "$daemon"; wait "$daemon"; rm -rf "$scratch"' EXIT
    until [[ -S $TQD_SOCKET ]]; do
        kill -0 "$daemon" || { cat "$scratch/log" >&2 && exit 1; }
        sleep 0.02
    done

    say "The protocol is JSON lines. Set two timers and cancel one; the other fires."
    show 'tqctl raw <<END
{"op":"schedule","after":"500ms","name":"tea","data":{"cups":2}}
{"op":"schedule","after":"300ms","name":"toast"}
{"op":"cancel","name":"toast"}
END'

    say "A repeating timer does not drift."
    show 'tqctl tick 200ms --count 3'

    say "Timers in a queue are on disk, and outlive the program that set them."
    show 'tqctl schedule mail --after 1s --name welcome --data "Hello, world"'
    show 'tqctl schedule mail --after 15m --name reminder'
    show 'tqctl schedule mail --cron "30 2 * * *" --tz Europe/Berlin --name digest'
    show 'tqctl list mail'
    show 'tqctl cancel mail --name reminder'

    say "A worker gets each expiry, and acknowledges it."
    show 'tqctl take mail --count 1'
    show 'tqctl stats'
}
