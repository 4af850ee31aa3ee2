#!/bin/sh
# Tells `openshift-install serve` that this machine has reached the stage $1. $2 is a reason.
# It waits for a server that is away, and fails if the server refuses.
set -eu
# shellcheck source=/dev/null
. "${0%/*}/settings"

until curl --fail --silent --show-error --max-time 20 --data-raw "${2-}" "$HOST_URL/$1"; do
	# curl's code for an HTTP error.
	[ $? != 22 ] || exit 1
	sleep 2
done
