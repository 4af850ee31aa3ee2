#!/bin/sh
# Ignition gives up on a cut download, so the agent is fetched here, for as long as it takes.
# A machine may come with the agent of another release, so only the digest counts.
set -eu
mkdir -p /opt/cluster/release/unpacked
cd /opt/cluster/release
read -r digest _ </etc/cluster/cluster-agent.sha256
# A machine that reaches only itself at the server's name is given a file with another address.
server=$(cat "${1:-/dev/null}" || true)
fetch() { curl --config /etc/cluster/fetch-agent.curl --connect-to "::$server:" --output cluster-agent "$@"; }

# A release that came unpacked has a manifest, which saves reading the program.
# shellcheck disable=SC3013 # dash, bash and BusyBox all have -ef
if ! { [ cluster-agent -ef ../bin/cluster-agent ] && grep -qs "$digest" release.json; }; then
	pause=0.2
	until [ -e cluster-agent ] && sha256sum --check --quiet /etc/cluster/cluster-agent.sha256; do
		if [ -e cluster-agent ]; then
			echo "cluster-agent does not match its digest; fetching it again" >&2
			rm cluster-agent
			sleep "$pause" && pause=2
		fi
		rm -f release.json
		# Where no DNS knows the server, a second file has its addresses.
		fetch || { [ -e /etc/cluster/fetch-agent.resolve ] && fetch --config /etc/cluster/fetch-agent.resolve; } || { sleep "$pause" && pause=1; }
	done

	install -m 0755 cluster-agent ../bin/cluster-agent.new
	sync cluster-agent ../bin/cluster-agent.new
	mv ../bin/cluster-agent.new ../bin/cluster-agent
	sync ../bin
fi
echo "$digest" >unpacked/cluster-agent
