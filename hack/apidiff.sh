#!/bin/sh
# Fails if a Go program written against the last release would no longer compile.
set -eu
module=$(go list -m)
released=$PWD/bin/last-release/api.export

# quietly runs apidiff without its line for each internal package.
quietly() {
	output=$(apidiff -m "$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
	echo "$output" | sed '/^Ignoring internal package/d; /^$/d'
}

hack/last-release.sh
# Another toolchain may not read the file.
if [ "$(cat "$released.by" 2>/dev/null)" != "$(go version)" ]; then
	(cd bin/last-release && quietly -w "$released" "$module")
	go version >"$released.by"
fi
# apidiff leaves out internal packages by itself, and succeeds whatever it finds. Programs cannot be imported.
changes=$(quietly -incompatible "$released" "$module")
broken=$(echo "$changes" | grep -Ev "^$|^- (package $module|\.)/(cmd|hack)/" || true)
if [ -n "$broken" ]; then
	printf 'These changes break the exported API of the last release:\n%s\n' "$broken" >&2
	exit 1
fi
