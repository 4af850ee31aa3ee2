#!/usr/bin/env bash
# Usage: test/aws/check.sh BASE_DOMAIN REGION
# Installs a cluster in your AWS account, tries its balancers and volumes through an upgrade and a reboot, and destroys it.
# After a failure, or with KEEP=1, the cluster stays. TestAddons runs this against moto, in a DIR that has its cluster already.
set -euo pipefail
domain=$1 region=$2 dir=${DIR:-_aws-check}
here=$(dirname "$0")
installer() { "${INSTALLER:-$here/../../bin/openshift-install}" "$@" --dir "$dir"; }
kubectl() { "$dir/bin/kubectl" --kubeconfig "$dir/auth/kubeconfig" "$@"; }
fail() { echo "FAILED: $*" >&2 && exit 1; }

if [ ! -e "$dir/install-config.yaml" ]; then
	mkdir -p "$dir"
	cat >"$dir/install-config.yaml" <<-EOF
		apiVersion: v1
		baseDomain: $domain
		metadata: {name: check}
		platform: {aws: {region: $region}}
		compute: [{name: worker, replicas: 2, platform: {aws: {zones: [${region}a]}}}]
		kubernetes: {version: 1.33}
		addons: [ingress, loadbalancer, storage]
	EOF
	installer create cluster
fi
image=$(kubectl -n openshift-ingress get daemonset/traefik -o 'jsonpath={.spec.template.spec.containers[0].image}')
sed "s|image: IMAGE|image: $image|" "$here/testdata/shop.yaml" | kubectl apply -f -

echo 'A volume follows its pod'
await_db() {
	kubectl wait --for=create pod/db-0 >&2
	kubectl wait --for=condition=Ready --timeout=5m pod/db-0 >&2 || fail 'db-0 has not started'
	kubectl get pod/db-0 -o 'jsonpath={.spec.nodeName}'
}
check_data() { [ "$(kubectl exec db-0 -- /usr/bin/cat /data/order)" = 'two pears' ] || fail 'the data is lost'; }
first=$(await_db)
kubectl exec db-0 -- /usr/bin/sh -c 'echo two pears >/data/order'
kubectl cordon "$first"
kubectl delete pod/db-0
second=$(await_db)
[ "$second" != "$first" ] || fail 'the pod has not moved'
kubectl uncordon "$first"
check_data

echo 'The Service and the Ingress answer'
hostname='{.status.loadBalancer.ingress[0].hostname}'
kubectl wait --for="jsonpath=$hostname" --timeout=3m service/shop
urls=("http://$(kubectl get service/shop -o "jsonpath=$hostname"):8000/ping" "https://shop.apps.check.$domain/ping")
request() { curl --silent --show-error --fail --max-time 10 --output /dev/null --cacert "$dir/auth/ca.crt" "$@"; }
for url in "${urls[@]}"; do
	request --retry 100 --retry-delay 3 --retry-all-errors "$url"
done

echo 'No request fails during an upgrade and a reboot of the workers'
results=$(mktemp)
while sleep 0.5; do
	for url in "${urls[@]}"; do
		if request "$url" 2>&1; then echo ok; else echo "$(date +%T) $url"; fi
	done
done >"$results" &
client=$!
trap 'kill "$client"; rm "$results"' EXIT
sed -i.before 's/version: 1.33/version: 1.34/' "$dir/install-config.yaml"
installer upgrade cluster
installer reboot nodes --pool worker
installer status --check
! grep -vx ok "$results" || fail 'those requests failed'
echo "All $(wc -l <"$results") requests were answered"
check_data

# The volume of the claim archive-db-0 stays, and is yours to delete.
[ "${KEEP-}" = 1 ] || installer destroy cluster
echo PASSED
