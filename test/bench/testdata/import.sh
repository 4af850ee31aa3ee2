#!/bin/sh
# Gives containerd the images of the minor $1. $2 says whether this is a master.
set -eu
kit=/opt/kits/$1 master=$2
set -- "$kit"/nodes/*.tar "$kit/masters/coredns.tar"
[ "$master" = false ] || set -- "$kit"/nodes/*.tar "$kit"/masters/*.tar
for archive; do
	ctr --namespace k8s.io images import "$archive"
done
