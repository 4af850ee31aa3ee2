#!/bin/sh
# Gives the Debian in the folder $1 what the suite expects of its images.
set -eu
cd "$1"

# dash drops variables with a dash in their name, which some specs set.
ln -sf bash bin/sh
mkdir -p opt/busybox uploads usr/local/apache2/htdocs
chroot . busybox --install -s /opt/busybox
rm opt/busybox/sh
ln -s /opt/busybox/sysctl bin/sysctl

ln -s /usr/bin/etcd usr/local/bin/etcd
printf '#!/bin/sh\nexec catatonit -P\n' | install -m 0755 /dev/stdin pause
chroot . groupadd --gid 50000 group-defined-in-image
chroot . useradd --uid 1000 --groups group-defined-in-image user-defined-in-image

echo '<html><body><h1>It works!</h1></body></html>' >usr/local/apache2/htdocs/index.html
cat >etc/nginx/nginx.conf <<END
daemon off;
events {}
http {
	server {
		listen 80;
		root /usr/local/apache2/htdocs;
	}
}
END
