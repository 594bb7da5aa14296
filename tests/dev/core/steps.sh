# shellcheck shell=bash
# Runs steps and counts their results. The step NAME, or NAME-ARGUMENT, is the function step_NAME.
# It counts as one result, unless it reports finer ones with `tally`; if it fails, at least one
# failure is counted.

logs=$PWD/build-logs
declare -A steps_in

# add_step GROUP NAME [PACKAGE...]: GROUP is test, lint, check, demo, bench or package.
add_step() {
    steps_in[$1]+=" $2"
    needs "${@:2}"
}

steps_of() {
    local names=${steps_in[$1]:-}
    echo "${names# }"
}

# note LINE: has the line shown after the step's result.
note() {
    echo "$1" >>"$logs/$step.notes"
}

# skip REASON: ends a step that this system cannot run.
skip() {
    echo "$1" >"$logs/$step.skipped"
    exit 0
}

# tally PASSED FAILED
tally() {
    echo "$1 $2" >>"$logs/$step.tally"
}

# Prints "PASSED FAILED" summed over the named steps.
sum_tallies() {
    (cd "$logs" && awk '{ passed += $1; failed += $2 } END { print passed + 0, failed + 0 }' \
        "${@/%/.tally}")
}

perform_step() {
    local step=$1 start=$SECONDS status passed failed
    : >"$logs/$step.tally"
    : >"$logs/$step.notes"
    rm -f "$logs/$step.skipped"
    # In a condition, or left of ||, the subshell would ignore set -e.
    set +e
    (
        set -e
        "step_${step%%-*}" "${step#*-}"
    ) </dev/null &>"$logs/$step.log"
    status=$?
    set -e
    if [[ -e $logs/$step.skipped ]]; then
        printf 'skip %-13s %s\n' "$step" "$(<"$logs/$step.skipped")"
        return
    fi
    read -r passed failed < <(sum_tallies "$step")
    if ((status != 0 && failed == 0)); then
        tally 0 $((++failed))
    elif ((passed + failed == 0)); then
        tally $((++passed)) 0
    fi

    if ((failed)); then
        tail -n 200 "$logs/$step.log"
        printf 'FAIL %-13s %d of %d; see %s\n' "$step" "$failed" $((passed + failed)) \
            "${logs#"$PWD/"}/$step.log"
    else
        printf 'ok   %-13s %5d in %d s\n' "$step" "$passed" $((SECONDS - start))
    fi
    cat "$logs/$step.notes"
}

perform_steps() {
    local step passed failed
    for step; do
        declare -F "step_${step%%-*}" >/dev/null || {
            echo "There is no step \"$step\"; see ./dev --help" >&2
            exit 2
        }
    done
    install_for build "${@%%-*}"
    bootstrap
    mkdir -p "$logs"
    for step; do perform_step "$step"; done
    read -r passed failed < <(sum_tallies "$@")
    echo "$passed passed, $failed failed"
    ((failed == 0))
}

# perform_group GROUP [STEP...]: those steps, or all of the group's.
perform_group() {
    local steps=("${@:2}")
    (($# > 1)) || read -ra steps <<<"${steps_in[$1]}"
    perform_steps "${steps[@]}"
}
