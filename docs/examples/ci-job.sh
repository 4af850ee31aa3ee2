#!/bin/sh
# Creates a cluster, loads the image archive $IMAGE if that is set, runs the command in the arguments, and always destroys the cluster.
set -eu

dir=$(mktemp -d)
export OPENSHIFT_INSTALL_DIR="$dir"
cat >"$dir/install-config.yaml" <<END
apiVersion: v1
baseDomain: cluster.test
metadata: {name: ci}
platform: {local: {}}
kubernetes: {controlPlaneTaint: control-plane}
END

# A failed job leaves its logs in $ARTIFACTS, or here. A failed destroy fails the job, and keeps the directory for another try.
finish() {
	if [ "$1" != 0 ]; then
		openshift-install gather cluster || true
		cp "$dir"/log-bundle-*.tar.gz "${ARTIFACTS:-.}" || true
	fi
	openshift-install destroy cluster && rm -rf "$dir" || exit 1
}
trap 'finish $?' EXIT
trap 'exit 8' INT TERM

openshift-install create cluster --timeout 15m
[ -z "${IMAGE-}" ] || openshift-install load image "$IMAGE"
KUBECONFIG=$dir/auth/kubeconfig PATH=$dir/bin:$PATH "$@"
