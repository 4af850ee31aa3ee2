#!/bin/sh
# Prints an image layer with the program $2, and with the C library and iptables of the node image $1.
set -eu
root=$(mktemp -d)
trap 'rm -r "$root"' EXIT
chmod 0755 "$root"
install -D -t "$root/usr/local/bin" "$2"

cd "$1"
chroot . ldd /usr/sbin/xtables-nft-multi | grep -o '/[^ ]*' | while read -r library; do
	mkdir -p "$root${library%/*}"
	chroot . cat "$library" | install /dev/stdin "$root$library"
done
cp -a --parents usr/sbin/xtables-nft-multi usr/lib/x86_64-linux-gnu/xtables usr/lib/x86_64-linux-gnu/libm.so.6 "$root"
for name in iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore; do
	ln -s xtables-nft-multi "$root/usr/sbin/$name"
done
tar -C "$root" -c .
