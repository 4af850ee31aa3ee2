#!/usr/bin/env bash
# Runs a `go test -v`. Under CI=true a test that skips itself is a failure: nobody would read the notice.
set -euo pipefail
[ "${CI-}" = true ] || exec "$@"

output=$(mktemp)
trap 'rm -f "$output"' EXIT
"$@" | tee "$output"
if grep -E '^ *--- SKIP|^SKIPPED' "$output" >&2; then
	echo 'Under CI=true, no end-to-end test may be skipped.' >&2
	exit 1
fi
