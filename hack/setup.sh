#!/bin/sh
# Installs what a job lacks: Debian's packages on the host, and conda-forge's programs in bin/tools.
set -eu

# debian PROGRAM[:PACKAGE]...
debian() {
	packages=
	for wanted; do
		command -v "${wanted%:*}" >/dev/null || packages="$packages ${wanted#*:}"
	done
	[ -n "$packages" ] || return 0
	if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
		echo "Install these, or run this as root on Debian:$packages" >&2
		exit 1
	fi
	echo "Installing$packages"
	# One unreachable source in the host's lists need not stop us; a missing package will.
	apt-get update -qq || true
	# shellcheck disable=SC2086 # a list of names
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages >/dev/null
}

# conda PROGRAM PACKAGE=VERSION
conda() {
	prefix=$PWD/bin/tools/$2
	if [ ! -x "$prefix/bin/$1" ]; then
		command -v micromamba >/dev/null || return 1
		echo "Installing $2"
		micromamba create --yes --quiet --no-deps --prefix "$prefix" --override-channels --channel conda-forge "$2" >/dev/null || exit
	fi
	ln -sf "$prefix/bin/$1" "bin/tools/$1"
}

mkdir -p bin/tools
case $1 in
cluster)
	debian runc iptables mmdebstrap modprobe:kmod
	;;
e2e)
	debian runc iptables mmdebstrap modprobe:kmod ip:iproute2 ssh:openssh-client
	conda oc openshift-cli=4.20.2 || command -v oc >/dev/null ||
		echo "Neither oc nor micromamba is on PATH: the test of oc's columns will be skipped." >&2
	;;
lint)
	debian shellcheck
	conda golangci-lint golangci-lint=2.12.2 || [ -x bin/tools/golangci-lint ] ||
		GOBIN=$PWD/bin/tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
	;;
esac
