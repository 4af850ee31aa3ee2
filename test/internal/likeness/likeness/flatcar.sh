# shellcheck shell=sh disable=SC2154 # build.sh reads this file, and sets the variables
printf 'enable %s\n' systemd-networkd.service systemd-networkd-wait-online.service >>"$presets"
ln -s /run/systemd/resolve/resolv.conf "$root/usr/lib/likeness/resolv.conf"
# It asks for a lease on every link that no other file claims.
printf '[Match]\nName=!lo\n\n[Network]\nDHCP=yes\n\n[DHCPv4]\nUseDomains=true\nUseMTU=true\n' >"$root/usr/lib/systemd/network/zz-default.network"

# Its containerd gets the low OOM score from a config file, and not from the unit.
sed -i '/^OOMScoreAdjust=/d' "$root/lib/systemd/system/containerd.service"
mkdir -p "$root/usr/share/containerd" "$root/lib/systemd/system/containerd.service.d"
printf 'version = 2\noom_score = -999\n' >"$root/usr/share/containerd/config.toml"
printf '[Service]\nExecStart=\nExecStart=/usr/bin/containerd --config /usr/share/containerd/config.toml\n' \
	>"$root/lib/systemd/system/containerd.service.d/10-flatcar.conf"
