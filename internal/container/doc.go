// Package container runs machines as containers on this host: each under runc, with
// systemd, a network namespace of its own and a root that is an overlay on an image.
package container
