#!/bin/sh
# Prints the path of go. sudo resets PATH, so under it the calling user's own shell is asked.
command -v go && exit
if [ -n "${SUDO_USER-}" ]; then
	shell=$(getent passwd "$SUDO_USER" | cut -d: -f7)
	# Interactive and login, because people set PATH in either kind of start-up file.
	found=$(setsid --wait runuser -u "$SUDO_USER" -- "$shell" -lic 'go env GOROOT' </dev/null 2>/dev/null | grep '^/' | tail -n 1)
	[ -x "$found/bin/go" ] && [ -n "$found" ] && echo "$found/bin/go" && exit
fi
[ -x /usr/local/go/bin/go ] && echo /usr/local/go/bin/go
