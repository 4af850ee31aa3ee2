# shellcheck shell=sh disable=SC2154 # build.sh reads this file, and sets the variables
printf 'enable %s\n' NetworkManager.service NetworkManager-wait-online.service >>"$presets"
ln -s /run/systemd/resolve/stub-resolv.conf "$root/usr/lib/likeness/resolv.conf"
printf '[main]\nplugins=keyfile\ndns=systemd-resolved\n' >"$root/etc/NetworkManager/NetworkManager.conf"
rm "$root/usr/bin/networkctl" "$root"/lib/systemd/systemd-networkd*

# All that can be written, but for /etc, lies in /var.
rm -r "$root/var/opt"
for pair in opt:opt home:home root:roothome usr/local:usrlocal; do
	mv "$root/${pair%:*}" "$root/var/${pair#*:}"
	ln -sr "$root/var/${pair#*:}" "$root/${pair%:*}"
done
