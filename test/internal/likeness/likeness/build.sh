#!/bin/sh
# Builds, in the folder $1, the node image as a likeness of the system $2: flatcar or fcos.
set -eu
root=$1 system=$2
here=$(dirname "$0")

packages=systemd-resolved,libnss-resolve,libnss-myhostname,polkitd,gawk,kmod
[ "$system" = flatcar ] || packages=$packages,network-manager
sh "$here/../node/build.sh" "$root" --include="$packages" --dpkgopt=force-unsafe-io

# Both ship containerd 2, and Debian 12 has 1.6. Nodes use only its unit and ctr, which is built from the release's module.
for file in go.mod go.sum; do cp "$here/../modules/containerd/$file.txt" $file; done
CGO_ENABLED=0 go build -mod=mod -o "$root/usr/bin/ctr.new" github.com/containerd/containerd/v2/cmd/ctr
mv "$root/usr/bin/ctr.new" "$root/usr/bin/ctr"
rm "$root"/usr/bin/containerd*

# Neither has Debian's own tools or Perl, and their sh is bash.
absent='dash debconf dpkg mawk perl-base'
[ "$system" = flatcar ] || absent="$absent ipset"
# shellcheck disable=SC2086 # a list of names
chroot "$root" dpkg-query --listfiles $absent | grep -E 'bin/.' >programs
sed "s|^|$root|" programs | xargs rm -f
ln -s bash "$root/usr/bin/sh"

# The rig starts a machine again after a reboot, so the node image's own way of doing that stays off.
mkdir "$root/usr/lib/likeness"
install -m 0755 "$here/boot.sh" "$root/usr/lib/likeness/boot"
install -m 0755 "$here/switch-root.sh" "$root/usr/lib/likeness/switch-root"
sed 's|^exec /lib/systemd/systemd$|exec /usr/lib/likeness/switch-root|' "$root/usr/local/sbin/boot-container" |
	install -m 0755 /dev/stdin "$root/usr/lib/likeness/initramfs"
rm -r "$root/usr/local/sbin/boot-container" "$root/etc/systemd/system/systemd-logind.service.d"
mv "$root"/usr/local/sbin/* "$root/usr/sbin"

presets=$root/lib/systemd/system-preset/90-likeness.preset
echo 'enable systemd-resolved.service' >"$presets"
sed -i 's/^hosts:.*/hosts: files myhostname resolve [!UNAVAIL=return] dns/' "$root/etc/nsswitch.conf"
# shellcheck source=/dev/null
. "$here/$system.sh"
