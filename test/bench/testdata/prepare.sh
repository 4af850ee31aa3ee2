#!/bin/sh
# Readies machine $1 of $2 for kubeadm. $3 says whether it is a master, $4 is the pause image, and $5 the minor.
set -eu
index=$1 count=$2 master=$3 pause=$4 minor=$5
ln -s "/opt/kits/$minor" /opt/kit
ln -s /opt/kit/bin/kubeadm /opt/kit/bin/kubelet /opt/kit/bin/containerd-shim-runc-v2 /usr/local/bin
mkdir -p /etc/containerd /etc/cni/net.d /etc/systemd/system/containerd.service.d
printf '[Service]\nExecStart=\nExecStart=/opt/kit/bin/containerd\n' >/etc/systemd/system/containerd.service.d/kit.conf

cat >/etc/containerd/config.toml <<END
version = 3
[plugins."io.containerd.cri.v1.images"]
pinned_images.sandbox = "$pause"
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true
cni = {bin_dirs = ["/opt/kit/cni"], conf_dir = "/etc/cni/net.d"}
[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {SystemdCgroup = true}
END

# The cheapest pod network: fixed subnets and routes, there from the start.
cat >/etc/cni/net.d/10-pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "isDefaultGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.244.$index.0/24"}},
  {"type": "portmap", "capabilities": {"portMappings": true}}
]}
END
{
	echo 'echo 1 | tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-iptables'
	for other in $(seq 0 $((count - 1))); do
		[ "$other" = "$index" ] || echo "ip route add 10.244.$other.0/24 via 10.250.0.$((10 + other))"
	done
	# With so early a network, CoreDNS can dial the API before kube-proxy has rules, and then waits 30 s for that dial.
	echo 'iptables -t nat -A PREROUTING -d 10.96.0.1 -p tcp --dport 443 -j DNAT --to 10.250.0.10:6443'
} >/etc/pod-network.sh
cat >/etc/systemd/system/pod-network.service <<'END'
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -e /etc/pod-network.sh
[Install]
WantedBy=multi-user.target
END

cat >/etc/systemd/system/kubelet.service <<'END'
[Unit]
StartLimitIntervalSec=0
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=/run/cluster-extra-args.env
ExecStart=kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf \
  --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=1
END

systemctl daemon-reload
systemctl enable containerd pod-network
systemctl restart containerd
sh /opt/kit/import.sh "$minor" "$master"
