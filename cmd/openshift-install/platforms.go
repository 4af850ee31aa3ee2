//go:build !localonly

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws"
	"github.com/installer/installer/pkg/platform/digitalocean"
	"github.com/installer/installer/pkg/platform/gcp"
	"github.com/installer/installer/pkg/platform/libvirt"
	"github.com/installer/installer/pkg/platform/local"
	"github.com/installer/installer/pkg/platform/none"
	"github.com/installer/installer/pkg/platform/openstack"
	"github.com/installer/installer/pkg/terraform"
)

func platforms(log *install.Log, ask platform.Prompter) []platform.Platform {
	return []platform.Platform{
		local.New(log),
		aws.New(log, ask),
		none.Platform{},
		openstack.New(log),
		libvirt.New(log),
		gcp.New(log),
		digitalocean.New(log),
	}
}

// servedAsProvider reports whether OpenTofu started this program as its provider for libvirt, and returns when that work is done.
func servedAsProvider() bool {
	if !terraform.StartedAs("libvirt") {
		return false
	}
	cobra.CheckErr(libvirt.ServeProvider(context.Background()))
	return true
}
