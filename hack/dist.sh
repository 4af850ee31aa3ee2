#!/bin/sh
# Makes the packages, the licences and the checksums in dist/ from bin/openshift-install.
set -eu
version=$1
# The same commit gives the same bytes.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
rm -rf dist
mkdir -p dist bin/completions
cp bin/openshift-install dist/openshift-install-linux-amd64
for shell in bash zsh fish; do
	bin/openshift-install completion $shell >bin/completions/$shell
done
hack/licenses.sh >dist/THIRD-PARTY-LICENSES.txt

# A package's version starts with a digit, which a bare commit need not.
case $version in
v[0-9]*) version=${version#v} ;;
*) version=0.0.0+$version ;;
esac
for packager in deb rpm; do
	PACKAGE_VERSION=$version nfpm package --config hack/nfpm.yaml --packager $packager --target dist/
done
cd dist
sha256sum -- * >../bin/SHA256SUMS
mv ../bin/SHA256SUMS .
