# shellcheck shell=bash
# Runs steps and counts their results. The step NAME, or NAME-ARGUMENT, is the function step_NAME.
# It counts as one result, unless it reports finer ones with `tally`; if it fails, at least one
# failure is counted.

logs=$PWD/build-logs

# tally PASSED FAILED
tally() {
    echo "$1 $2" >>"$logs/$step.tally"
}

# Prints "PASSED FAILED" summed over the named steps.
sum_tallies() {
    (cd "$logs" && awk '{ passed += $1; failed += $2 } END { print passed + 0, failed + 0 }' \
        "${@/%/.tally}")
}

run_step() {
    local step=$1 start=$SECONDS status passed failed
    : >"$logs/$step.tally"
    # In a condition, or left of ||, the subshell would ignore set -e.
    set +e
    (
        set -e
        "step_${step%%-*}" "${step#*-}"
    ) </dev/null &>"$logs/$step.log"
    status=$?
    set -e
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
}

run_steps() {
    local step passed failed
    for step; do
        declare -F "step_${step%%-*}" >/dev/null || {
            echo "There is no step \"$step\"; see ./dev --help" >&2
            exit 2
        }
    done
    bootstrap
    mkdir -p "$logs"
    for step; do run_step "$step"; done
    read -r passed failed < <(sum_tallies "$@")
    echo "$passed passed, $failed failed"
    ((failed == 0))
}
