#!/bin/bash
# Builds Kubernetes' end-to-end suite and the layers of its stand-in images into bin/conformance.
# $1 is a minor, or empty for the default one.
set -euo pipefail
here=$PWD/test/conformance
lock=data/release/lock.yaml
minor=${1:-$(sed -n 's/^default: "\(.*\)"/\1/p' $lock)}
version=$(sed -n "s/.*{kubernetes: \(${minor//./\\.}\.[0-9]*\),.*/\1/p" $lock)
[ -n "$version" ] || {
	echo "$lock has no Kubernetes $minor. Name a minor, such as VERSION=1.35." >&2
	exit 1
}

mkdir -p "bin/conformance/$minor"
cd bin/conformance
if [ ! debian.tar -nt "$here/testdata/debian.sh" ]; then
	echo "Building the stand-in images' base layer"
	mmdebstrap --quiet --mode=root --variant=essential --format=tar --customize-hook="sh '$here/testdata/debian.sh' \"\$1\"" \
		--include=busybox,catatonit,curl,dnsutils,etcd-server,iproute2,mount,netcat-openbsd,nginx-light,passwd,procps \
		--dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' bookworm debian.partial
	mv debian.partial debian.tar
fi

cd "$minor"
[ ! "built-$version" -nt "$here/build.sh" ] || exit 0
echo "Building the suite of Kubernetes $version (about five minutes)"
# Kubernetes' own go.mod points at folders that its published module lacks.
theirs=$(cd / && go mod download -json "k8s.io/kubernetes@v$version" | sed -n 's/.*"GoMod": "\(.*\)",/\1/p')
{
	echo 'module suite'
	grep -E '^(go|godebug) ' "$theirs"
	echo "require k8s.io/kubernetes v$version"
	sed -n "s#^\t\(k8s.io/[a-z-]*\) => ./staging.*#replace \1 => \1 v0.${version#1.}#p" "$theirs"
} >go.mod

# The suite mostly waits, and compiles much faster unoptimised.
export GOGC=400 GOMEMLIMIT=6GiB
flags=(-mod=mod '-gcflags=k8s.io/...=-dwarf=false -N -l' -ldflags "-s -w -X k8s.io/component-base/version.gitVersion=v$version")
go test -c -vet=off "${flags[@]}" -o e2e.test k8s.io/kubernetes/test/e2e
go build "${flags[@]}" -o . github.com/onsi/ginkgo/v2/ginkgo k8s.io/sample-apiserver k8s.io/kubernetes/test/images/{agnhost,nonewprivs}

images=$(go list -mod=mod -m -f '{{.Dir}}' k8s.io/kubernetes)/test/images
layer() { tar --create --owner 0 --group 0 --mode a+rX --file "$1.tar" "${@:2}"; }
ln -sf agnhost agnhost-2
layer agnhost agnhost agnhost-2 -C "$images/agnhost/porter" localhost.crt localhost.key
install -D -m 0755 "$here/testdata/sh" usr/bin/sh
layer busybox usr/bin/sh
layer kitten -C "$images/kitten/html" data.json kitten.jpg
layer nautilus -C "$images/nautilus/html" data.json nautilus.jpg
layer nonewprivs --mode u+s,a+rx nonewprivs
layer sample-apiserver sample-apiserver
touch "built-$version"
