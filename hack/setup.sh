#!/bin/sh
# Installs what a job lacks: Debian's packages on the host, and conda-forge's programs in bin/tools.
set -eu

# debian PROGRAM[:PACKAGE]... A file may stand for the program.
debian() {
	packages=
	for wanted; do
		command -v "${wanted%:*}" >/dev/null || [ -f "${wanted%:*}" ] || packages="$packages ${wanted#*:}"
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

# conda PROGRAM PACKAGE=VERSION [MICROMAMBA-FLAG]...
conda() {
	program=$1 package=$2 prefix=$PWD/bin/tools/$2
	shift 2
	if [ ! -x "$prefix/bin/$program" ]; then
		command -v micromamba >/dev/null || return 1
		echo "Installing $package"
		micromamba create --yes --quiet "$@" --prefix "$prefix" --override-channels --channel conda-forge "$package" >/dev/null || exit
	fi
	ln -sf "$prefix/bin/$program" "bin/tools/$program"
}

mkdir -p bin/tools
case $1 in
cluster)
	debian runc iptables mmdebstrap modprobe:kmod
	;;
e2e)
	debian runc iptables mmdebstrap modprobe:kmod ip:iproute2 ssh:openssh-client curl
	conda oc openshift-cli=4.20.2 --no-deps || command -v oc >/dev/null ||
		echo "Neither oc nor micromamba is on PATH: the test of oc's columns will be skipped." >&2
	;;
console)
	debian chromium chromedriver:chromium-driver /usr/share/fonts/truetype/open-sans/OpenSans-Regular.ttf:fonts-open-sans
	;;
helm)
	conda helm kubernetes-helm=4.2.0 --no-deps || command -v helm >/dev/null || {
		echo "Put micromamba or helm on PATH." >&2
		exit 1
	}
	;;
none)
	debian runc iptables modprobe:kmod ip:iproute2 curl haproxy dnsmasq:dnsmasq-base qemu-system-x86_64:qemu-system-x86 \
		mmdebstrap /usr/lib/ipxe/snponly.efi:ipxe /usr/share/OVMF/OVMF_CODE_4M.fd:ovmf
	;;
aws)
	debian runc iptables mmdebstrap modprobe:kmod ip:iproute2
	conda moto_server moto=5.1.22 || command -v moto_server >/dev/null || {
		echo "Put micromamba on PATH, or the moto_server of moto 5.1.22." >&2
		exit 1
	}
	;;
gcp)
	debian runc iptables mmdebstrap modprobe:kmod ip:iproute2 curl
	# The stand-in checks calls against Google's discovery documents, which this module carries.
	if [ ! -f bin/tools/google/sts-api.json ]; then
		module=google.golang.org/api@v0.317.0
		(cd / && go mod download $module)
		mkdir -p bin/tools/google
		for api in cloudresourcemanager compute dns iam serviceusage storage sts; do
			install -m 0644 "$(go env GOMODCACHE)/$module/$api/v1/$api-api.json" bin/tools/google
		done
	fi
	;;
openstack)
	debian runc iptables mmdebstrap modprobe:kmod ip:iproute2 curl
	;;
libvirt)
	# Not libvirt-daemon-system, which would start a daemon on the host.
	debian libvirtd:libvirt-daemon virsh:libvirt-clients qemu-system-x86_64:qemu-system-x86 qemu-img:qemu-utils \
		dnsmasq:dnsmasq-base runc iptables ip:iproute2 ssh:openssh-client /usr/share/OVMF/OVMF_CODE_4M.fd:ovmf
	;;
bench)
	debian runc iptables mmdebstrap modprobe:kmod ip:iproute2 /usr/bin/time:time haproxy
	for version in 1.33.4 1.34.3; do
		conda kubeadm kubernetes-node=$version --no-deps || {
			echo "Put micromamba on PATH: kubeadm comes from conda-forge." >&2
			exit 1
		}
	done
	;;
dist)
	[ "$(uname -sm)" = "Linux x86_64" ] || {
		echo "The packages are for linux/amd64, and are made there. For this host, run: make build" >&2
		exit 1
	}
	command -v micromamba >/dev/null || {
		echo "Put micromamba on PATH: the packed programs and their licences come from conda-forge." >&2
		exit 1
	}
	command -v npx >/dev/null || {
		echo "Put Node.js 20.19 or later on PATH: it builds Prometheus' web page." >&2
		exit 1
	}
	[ -x bin/tools/nfpm ] || GOBIN=$PWD/bin/tools go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
	;;
lint)
	debian shellcheck
	conda golangci-lint golangci-lint=2.12.2 --no-deps || [ -x bin/tools/golangci-lint ] ||
		GOBIN=$PWD/bin/tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
	[ -x bin/tools/apidiff ] || GOBIN=$PWD/bin/tools go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
	;;
esac
