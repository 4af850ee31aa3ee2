#!/bin/sh
# Puts the source of the last release, taken from git, into bin/last-release. With "build", also builds its installer there.
set -eu
commit=0534ce9
tree=bin/last-release

if [ "$(cat "$tree/.commit" 2>/dev/null)" != "$commit" ]; then
	git -c safe.directory="$PWD" cat-file -e "$commit^{commit}" 2>/dev/null || {
		echo "This clone lacks the last release, commit $commit. Run: git fetch --unshallow" >&2
		exit 1
	}
	rm -rf "$tree"
	mkdir -p "$tree"
	git -c safe.directory="$PWD" archive "$commit" | tar -x -C "$tree"
	echo "$commit" >"$tree/.commit"
fi
if [ "${1-}" = build ]; then
	[ -x "$tree/bin/openshift-install" ] || make --no-print-directory -C "$tree" build ADDONS= VERSION=$commit COMMIT=$commit
	# Its node image may differ from ours, and the tests have no network.
	make --no-print-directory -C "$tree" image
fi
