#!/bin/sh
# Builds, in the folder $1, a layer over the packages in $2 that has the services' settings and their databases.
set -eu
here=$(dirname "$0")

mkdir -p "$1/srv/openstack"
cp -r "$here/." "$1/srv/openstack"
unshare --net sh "$here/enter.sh" "$2" "$1" prepare
