#!/bin/sh
# Prints a part of this machine's report: failed, status or journal.

# restarting succeeds for a running unit that has often failed, and last did so within a minute.
restarting() {
	[ "$(systemctl show --value --property NRestarts "$1")" -ge 3 ] || return 1
	since=$(TZ=UTC systemctl show --value --property ActiveEnterTimestamp "$1")
	[ $(($(date +%s) - $(date -d "$since" +%s))) -lt 60 ]
}

case $1 in
failed)
	find /run/cluster-fault -mmin -1 -exec grep . {} + 2>/dev/null
	# A unit that systemd keeps restarting is never in the state failed, and one that waits for a fetch has not ended.
	systemctl list-units --type service --all --plain --no-legend | while read -r unit _ active sub _; do
		if [ "$active" = failed ] || [ "$sub" = auto-restart ] || [ "$unit $sub" = 'cluster-agent-fetch.service start' ] ||
			{ [ "$sub" = running ] && restarting "$unit"; }; then
			echo "$unit:"
			journalctl --boot "_SYSTEMD_UNIT=$unit" --lines 200 --output cat | grep . | tac | awk '!seen[$0]++' | head -n 4 | tac | sed 's/^/  /'
		fi
	done
	;;
status)
	for command in 'date -u' 'cat /etc/os-release' 'systemctl list-units --type service --all' 'ip address' 'ip route' \
		'cat /etc/resolv.conf' 'df -h' 'cat /proc/meminfo' iptables-save; do
		echo "# $command"
		$command 2>&1
	done
	;;
journal)
	journalctl --output short-iso-precise --utc --lines 50000
	;;
esac
exit 0
