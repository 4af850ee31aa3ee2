#!/bin/sh
# Installs HEAD into the folder $1 as a user's `go install` would, with this repository in the place of the public one.
# Then has that installer assemble its release into an empty cache there, since the test that follows has no network.
set -eu
module=$(go list -m)
commit=$(git rev-parse HEAD)
checkout=$PWD
rm -rf "$1"
mkdir -p "$1/staged"
cp docs/examples/local.yaml "$1/staged/install-config.yaml"
out=$(realpath "$1")
cd /

unset CGO_ENABLED GOFLAGS
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$checkout.insteadOf" GIT_CONFIG_VALUE_0="https://$module" GIT_ALLOW_PROTOCOL=file \
	GOPRIVATE=$module GONOPROXY=$module GONOSUMDB=$module GOBIN=$out go install "$module/cmd/...@$commit"
GOCACHE=$(go env GOCACHE) XDG_CACHE_HOME=$out/cache "$out/openshift-install" create ignition-configs --dir "$out/staged"
rm -r "$out/staged"
