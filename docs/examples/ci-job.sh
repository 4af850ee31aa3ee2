#!/bin/sh
# Creates a cluster, runs the command in the arguments against it, and always destroys it.
set -eu

dir=$(mktemp -d)
cat >"$dir/install-config.yaml" <<END
apiVersion: v1
baseDomain: cluster.test
metadata: {name: ci}
platform: {local: {}}
END

# A failed destroy fails the job, and keeps the directory for another try.
trap 'openshift-install destroy cluster --dir "$dir" && rm -rf "$dir" || exit 1' EXIT
trap 'exit 8' INT TERM

openshift-install create cluster --dir "$dir" --timeout 15m
KUBECONFIG=$dir/auth/kubeconfig PATH=$dir/bin:$PATH "$@"
