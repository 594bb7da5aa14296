#!/bin/sh
# Sets a timer with socat, and prints the reply and the expiry.
# The daemon hangs up by itself once the input has ended and no timer is left.
set -eu

echo '{"op":"schedule","after":"250ms","name":"tea","data":{"cups":2}}' |
    socat -t 60 - "UNIX-CONNECT:${TQD_SOCKET:-/run/tqd.sock}"
