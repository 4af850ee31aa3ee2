#!/bin/bash
# Runs OpenStack on the loopback address: `prepare` sets it up once, and `serve` says "ready" and stays.
set -euo pipefail
cd /srv/openstack
export PYTHONPATH=$PWD/driver PYTHONWARNINGS=ignore EVENTLET_NO_GREENDNS=yes
hostname localhost
ip link set lo up
trap 'tail --lines 15 log/*' ERR
set -o errtrace

daemons=()

# start NAME COMMAND...
start() {
	"${@:2}" >"log/$1" 2>&1 &
	daemons+=($!)
}

# await COMMAND... repeats it until it succeeds, or until a daemon has died.
await() {
	until "$@" 2>/dev/null; do
		for daemon in "${daemons[@]}"; do kill -0 "$daemon"; done
		sleep 0.5
	done
}

listening() {
	for port; do (: <>"/dev/tcp/127.0.0.1/$port") || return; done
}

# A Nova service reports once it takes messages.
nova_reports() {
	[ "$(mariadb -Ne 'select count(*) from nova.services where report_count > 0 and topic is not null')" = 3 ]
}

start_database() {
	install -d -o mysql /run/mysqld
	start mariadb mariadbd --user=mysql --bind-address=127.0.0.1 --innodb-flush-log-at-trx-commit=0 \
		--character-set-server=utf8mb3 --collation-server=utf8mb3_general_ci
	await listening 3306
}

start_apis() {
	start epmd epmd -address 127.0.0.1
	# Erlang's idle threads would spin on the few processors that there are.
	start rabbitmq setpriv --reuid rabbitmq --regid rabbitmq --init-groups env HOME=/var/lib/rabbitmq \
		RABBITMQ_NODENAME=rabbit@localhost RABBITMQ_NODE_IP_ADDRESS=127.0.0.1 \
		RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none' \
		RABBITMQ_MNESIA_BASE="/tmp/rabbitmq-$job" /usr/lib/rabbitmq/bin/rabbitmq-server
	start keystone keystone-wsgi-public --host 127.0.0.1 --port 5000
	start placement placement-api --host 127.0.0.1 --port 8778
	start glance glance-api --config-file /etc/glance/glance.conf
	start neutron neutron-server --config-file /etc/neutron/neutron.conf
	await listening 5000 8778 5672
}

start_nova() {
	for part in conductor scheduler api; do start "nova-$part" "nova-$part"; done
	start nova-compute nova-compute --config-file /etc/nova/compute.conf
	for part in api scheduler volume; do start "cinder-$part" "cinder-$part" --config-file /etc/cinder/cinder.conf; done
	await listening 9292 9696 8774 8776
	await nova_reports
}

configure() {
	mkdir -p log state/{images,fernet}
	echo '127.0.0.1 localhost' >/etc/hosts
	: >/etc/resolv.conf
	for service in keystone glance placement neutron nova cinder; do
		mkdir -p "/etc/$service"
		cat conf/common.conf "conf/$service.conf" <(echo '[keystone_authtoken]') conf/account.conf >"/etc/$service/$service.conf"
	done
	cat <(echo '[placement]') conf/account.conf <(echo '[neutron]') conf/account.conf >>/etc/nova/nova.conf
	# Cinder detaches a volume only for a caller with a service token.
	cat <(printf '[service_user]\nsend_service_user_token = true\n') conf/account.conf >>/etc/nova/nova.conf
	cat <(echo '[nova]') conf/account.conf <(echo 'interface = internal') >>/etc/cinder/cinder.conf
	# nova-compute refuses to know of a database.
	cp /etc/nova/nova.conf /etc/nova/compute.conf
	cat conf/nova-databases.conf >>/etc/nova/nova.conf
}

create_databases() {
	for name in keystone glance placement neutron cinder nova_api nova nova_cell0; do mariadb -e "create database $name"; done
	mariadb -e "grant all on *.* to openstack@'127.0.0.1' identified by 'dummy'"
	keystone-manage db_sync
	keystone-manage fernet_setup --keystone-user root --keystone-group root
	keystone-manage bootstrap --bootstrap-password dummy --bootstrap-region-id RegionOne \
		--bootstrap-internal-url http://127.0.0.1:5000/v3 --bootstrap-public-url https://198.51.100.1:5000/v3
	glance-manage --config-file /etc/glance/glance.conf db_sync
	placement-manage db sync
	cinder-manage --config-file /etc/cinder/cinder.conf db sync
	neutron-db-manage --config-file /etc/neutron/neutron.conf upgrade heads
	nova-manage api_db sync
	nova-manage cell_v2 map_cell0
	nova-manage cell_v2 create_cell --name cell1
	nova-manage db sync
}

job=$1
case $job in
prepare)
	configure
	start_database
	echo 'I: creating the databases...'
	create_databases >log/databases 2>&1
	echo 'I: starting the services...'
	start_apis
	python3 seed.py catalog
	start_nova
	nova-manage cell_v2 discover_hosts
	python3 seed.py resources
	trap - ERR
	kill -KILL "${daemons[@]:1}"
	mariadb -e 'update nova.services set report_count = 0; shutdown'
	wait "${daemons[0]}"
	;;
serve)
	start_database
	start_apis
	start_nova
	echo ready
	wait
	;;
esac
