# DIR is the install directory of `make cluster` and `make destroy`.
DIR := _cluster
# ADDONS are packed by `make build`. The installer assembles any other when a config asks for it.
ADDONS := ingress metrics storage
# KUBERNETES is the minor that `make build` packs, and so the default of its installer. Empty means that of the lock file.
KUBERNETES :=
# LOCAL_ONLY=1 builds an installer with no platform but local, which shortens a first build.
LOCAL_ONLY :=

GO := $(shell hack/find-go.sh)
export PATH := $(CURDIR)/bin/tools:$(if $(GO),$(dir $(GO)):)$(PATH):/usr/sbin:/sbin
export CGO_ENABLED := 0
# One set of flags for every build, so that they share Go's cache. Debug data would only be stripped again.
# The AWS SDK waits on the network, and compiles in about 60% of the time without inlining.
export GOFLAGS := -trimpath -buildvcs=false -gcflags=all=-dwarf=false '-gcflags=github.com/aws/...=-dwarf=false -l'

GIT := git -c safe.directory='$(CURDIR)'
DESCRIBED = $(shell $(GIT) describe --tags --always --dirty 2>/dev/null)
# To `make conformance`, VERSION is a Kubernetes minor. To every other target it is the installer's own.
MINOR := $(VERSION)
VERSION ?= $(DESCRIBED)
COMMIT ?= $(shell $(GIT) rev-parse HEAD 2>/dev/null)
ISOLATED := hack/no-skips.sh go test -tags e2e -exec '"$(CURDIR)/test/isolate.sh"' -count 1 -timeout 25m
# The tests in test/e2e that e2e-parts runs. With them, e2e-local would be too long for CI.
PARTS := ^Test(Applier|NodeAPI|NodesKeepTheAPI|LocalMachines|StatusTellsTheTruth)$$

# What sudo made in the checkout goes back to the user.
GIVE_BACK = $(if $(SUDO_UID),chown -hR '$(SUDO_UID):$(SUDO_GID)' $(1),true)

.PHONY: help build dist cluster destroy image-builder image disk-image test unit e2e-local e2e-parts e2e-faults soak e2e-none e2e-os e2e-shape e2e-console e2e-manual e2e-compat e2e-upgrade e2e-recover e2e-aws e2e-gcp e2e-digitalocean e2e-openstack e2e-libvirt e2e-dist conformance bench bench-clouds lint vuln clean need-go need-root

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile

# A first build is mostly the compiler, and much of that its garbage collector.
build image-builder: export GOGC := 400
build image-builder: export GOMEMLIMIT := 3GiB
build: need-go ## Build bin/openshift-install, with the release inside
	@echo 'Building the installer and cluster-agent (a few minutes the first time)'
	go build $(if $(LOCAL_ONLY),-tags localonly) -ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)' -o bin/plain/ ./cmd/openshift-install
	GOOS=linux GOARCH=amd64 go build -ldflags '-s -w' -o bin/plain/ ./cmd/cluster-agent
	go run ./hack/pack $(PACK_FLAGS) -addons '$(ADDONS)' -kubernetes '$(KUBERNETES)' -o bin/openshift-install bin/plain/openshift-install bin/plain/cluster-agent
	@$(call GIVE_BACK,bin)

dist: need-go ## Build dist/: the installer with every add-on, OpenTofu and its providers inside, a .deb and an .rpm (needs Node.js)
	@hack/setup.sh dist
	@$(MAKE) --no-print-directory build ADDONS='$(notdir $(wildcard data/addons/*)) opentofu' KUBERNETES=$(or $(KUBERNETES),1.36) PACK_FLAGS=-small
	hack/dist.sh '$(VERSION)'
	@$(call GIVE_BACK,bin dist)

cluster: need-root image-builder ## Install a cluster on this machine (root)
	@hack/setup.sh cluster
	@$(MAKE) --no-print-directory --jobs 2 build image ADDONS=
	@[ -e '$(DIR)/install-config.yaml' ] || { install -D -m 0600 docs/examples/local.yaml '$(DIR)/install-config.yaml' && \
		$(call GIVE_BACK,'$(DIR)/install-config.yaml'); }
	bin/openshift-install create cluster --dir '$(DIR)'

# Compiled first, or `build` and `image` would both compile the packages that they share.
image-builder: need-go
	@echo 'Compiling (a few minutes the first time)'
	@go build -o /dev/null ./hack/node-image

destroy: need-root ## Remove that cluster (root)
	@[ -x bin/openshift-install ] || $(MAKE) --no-print-directory build ADDONS=
	bin/openshift-install destroy cluster --dir '$(DIR)'

image: need-go need-root ## Build the node image into the cache, for use with no network (root)
	@hack/setup.sh cluster
	go run ./hack/node-image

disk-image: need-go need-root ## Likewise build it as a bootable disk, for libvirt and network boot (root)
	@hack/setup.sh cluster
	go run ./hack/node-image -disk

test: unit ## Run the unit tests and, as root, the end-to-end tests
ifeq ($(shell id -u),0)
	@$(MAKE) --no-print-directory e2e-local
	@$(MAKE) --no-print-directory e2e-shape ADDONS='ingress storage' RUN=Short
	@$(MAKE) --no-print-directory e2e-upgrade RUN=Short
	@$(MAKE) --no-print-directory e2e-recover RUN=Short
else
	@echo 'SKIPPED: the end-to-end tests need root. Run `sudo make test`.'
	@[ "$${CI-}" != true ] || { echo 'Under CI=true, no end-to-end test may be skipped.'; exit 1; }
endif

unit: need-go ## Run the tests that need no root
	go test ./...

e2e-local: ADDONS :=
e2e-local: need-root build image ## Run real clusters in a network namespace (root; RUN=regexp picks tests)
	@hack/setup.sh e2e
	$(ISOLATED) -timeout 40m -p 1 -v -run '$(RUN)' -skip '$(PARTS)' ./test/e2e ./test/internal/rehearsal
	$(if $(RUN),,$(ISOLATED) -v -run '^TestSoak' ./test/survive)

e2e-parts: ADDONS :=
e2e-parts: need-root build image ## Try the applier, the node API, the balancers and status, each on a cluster of its own (root; RUN=regexp)
	@hack/setup.sh e2e
	$(ISOLATED) -v -run '$(or $(RUN),$(PARTS))' ./test/e2e

e2e-faults: ADDONS :=
e2e-faults: need-root build image ## Break local installs, and see them recover or name the cause, likewise (root; RUN=regexp)
	@hack/setup.sh e2e
	$(ISOLATED) -v -run '$(RUN)' -skip Soak ./test/survive

soak: ADDONS :=
soak: need-root build image ## Kill the installer hundreds of times, and look for losses and leaks (root; SEED=number)
	@hack/setup.sh e2e
	@hack/setup.sh aws
	go run ./hack/tools aws
	$(ISOLATED) -timeout 2h -p 1 -parallel 5 -v -run 'Soak.*$(RUN)' ./test/survive ./test/aws -soak -seed $(or $(SEED),1)

e2e-none: need-root build image disk-image ## Install on platform none, with HAProxy, dnsmasq and a PC that boots by iPXE (root; RUN=regexp)
	@hack/setup.sh none
	go run ./hack/minors 1.33
	$(ISOLATED) -timeout 45m -v -run '$(RUN)' -skip Likeness ./test/none

e2e-os: need-root build ## Install, change and upgrade likenesses of Flatcar and Fedora CoreOS, likewise (root; RUN=flatcar or fcos)
	@hack/setup.sh none
	go run ./hack/minors 1.33
	go run ./test/internal/likeness/build
	$(ISOLATED) -v -run 'Likeness/$(RUN)' ./test/none

e2e-shape: need-root build image ## Prove each example of docs/customization.md on a real cluster, likewise (root; RUN=regexp)
	@hack/setup.sh e2e
	@hack/setup.sh helm
	$(ISOLATED) -v -run '$(RUN)' ./test/shape

e2e-console: ADDONS := ingress monitoring storage
e2e-console: need-root build image ## Try monitoring, and the console in Chromium, likewise (root; needs Node.js; RUN=regexp)
	@hack/setup.sh e2e
	@hack/setup.sh console
	$(ISOLATED) -v -run '$(RUN)' ./test/console; status=$$?; $(call GIVE_BACK,bin); exit $$status

e2e-manual: ADDONS := ingress monitoring storage
e2e-manual: need-root build image ## Run the commands of the quick start and of each task page, likewise (root; needs Node.js; RUN=regexp)
	@hack/setup.sh e2e
	go run ./hack/minors 1.33
	$(ISOLATED) -v -run '$(RUN)' ./test/manual

e2e-compat: ADDONS := ingress
e2e-compat: need-root build image ## Start, scale, upgrade and change a cluster that the last release made, likewise (root)
	@hack/setup.sh e2e
	hack/last-release.sh build
	@$(call GIVE_BACK,bin)
	$(ISOLATED) -v ./test/compat

e2e-upgrade: ADDONS :=
e2e-upgrade: need-root build image ## Upgrade, roll back and reboot clusters while clients count failures, likewise (root; RUN=regexp)
	@hack/setup.sh e2e
	go run ./hack/minors $(if $(filter Short,$(RUN)),1.33)
	$(if $(filter Short,$(RUN)),,hack/last-release.sh build)
	@$(call GIVE_BACK,bin)
	$(ISOLATED) -timeout 60m -v -run '$(RUN)' ./test/upgrade

e2e-recover: ADDONS :=
e2e-recover: need-root build image ## Back up, damage and restore clusters, likewise (root; RUN=regexp)
	@hack/setup.sh e2e
	$(ISOLATED) -v -run '$(RUN)' ./test/recover

e2e-aws: ADDONS := ingress loadbalancer-aws storage-aws
e2e-aws: need-root build image ## Rehearse AWS installs against moto, in a network namespace (root; RUN=regexp)
	@hack/setup.sh aws
	go run ./hack/tools aws
	go run ./hack/minors 1.33
	$(ISOLATED) -timeout 75m -parallel 3 -v -run '$(RUN)' -skip Soak ./test/aws

e2e-gcp: ADDONS := ingress
e2e-gcp: need-root build image ## Rehearse installs against a stand-in for Google Cloud, likewise (root; RUN=regexp)
	@hack/setup.sh gcp
	go run ./hack/tools gcp
	$(ISOLATED) -timeout 60m -parallel 5 -v -run '$(RUN)' ./test/gcp

e2e-digitalocean: ADDONS := ingress
e2e-digitalocean: need-root build image ## Likewise for DigitalOcean (root; RUN=regexp, DIGITALOCEAN_OPENAPI=file)
	@hack/setup.sh e2e
	$(ISOLATED) -parallel 8 -v -run '$(RUN)' ./test/digitalocean

e2e-openstack: need-root build image ## Rehearse installs on a real OpenStack control plane, likewise (root; RUN=regexp)
	@hack/setup.sh openstack
	go run ./hack/tools openstack
	go run ./hack/minors 1.33
	go run ./test/internal/openstackrig/build
	$(ISOLATED) -p 1 -v -run '$(RUN)' ./pkg/terraform ./test/internal/openstackrig ./test/openstack

e2e-libvirt: need-root build image disk-image ## Install on emulated virtual machines under a libvirtd of its own, likewise (root; RUN=regexp)
	@hack/setup.sh libvirt
	go run ./hack/tools libvirt
	$(ISOLATED) -timeout 90m -v -run '$(RUN)' ./test/libvirt

e2e-dist: need-root dist image ## Check dist/, and install clusters with the .deb and with what `go install` makes of HEAD (root; needs Node.js)
	cp dist/SHA256SUMS bin/SHA256SUMS.first
	@$(MAKE) --no-print-directory dist
	cmp dist/SHA256SUMS bin/SHA256SUMS.first
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/openshift-install
	GOOS=linux GOARCH=arm64 go build -o /dev/null ./cmd/openshift-install
	hack/go-install.sh bin/go-install
	@$(call GIVE_BACK,bin)
	$(ISOLATED) -v ./test/dist

conformance: override VERSION = $(DESCRIBED)
conformance: ADDONS :=
conformance: need-root build image ## Run Kubernetes' conformance and NetworkPolicy specs on a local cluster (root; VERSION=minor, FOCUS=regexp)
	@hack/setup.sh e2e
	test/conformance/build.sh '$(MINOR)'
	$(if $(MINOR),go run ./hack/minors '$(MINOR)')
	$(ISOLATED) -timeout 3h -v -run 'Suite/$(RUN)' ./test/conformance -minor '$(MINOR)' -focus '$(FOCUS)'; \
		status=$$?; $(call GIVE_BACK,bin); exit $$status

bench: ADDONS += opentofu
bench: need-root build image disk-image ## Measure the stages and whole installs, beside kubeadm (root; RUN=regexp)
	@hack/setup.sh bench
	go run ./hack/minors 1.33
	hack/last-release.sh build
	go run ./hack/minors -addons monitoring 1.34
	go test -run '^$$' -p 1 -bench '$(or $(RUN),.)' -benchmem ./pkg/...
	$(ISOLATED) -timeout 3h -run '^$$' -p 1 -bench '$(or $(RUN),.)' -benchtime 5x ./test/bench ./test/console ./test/none

bench-clouds: need-root build ## Measure create and destroy against the stand-ins for the clouds (root)
	@hack/setup.sh aws
	@hack/setup.sh openstack
	@hack/setup.sh gcp
	go run ./hack/tools aws gcp openstack
	go run ./test/internal/openstackrig/build
	$(ISOLATED) -run '^$$' -bench Provision -benchtime 1x ./test/aws
	$(ISOLATED) -run '^$$' -bench 'FirstResource|Destroy' -benchtime 3x ./test/aws
	$(ISOLATED) -run '^$$' -p 1 -bench Destroy -benchtime 1x ./test/digitalocean ./test/gcp ./test/openstack

# golangci-lint finds cached findings by content but stores their full paths, so checkouts cannot share a cache.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache$(CURDIR)
lint: need-go ## Check the Go code, its imports and exported API, the shell scripts and the Terraform modules
	@hack/setup.sh lint
	@unformatted=$$(gofmt -l cmd data hack images internal pkg test) && [ -z "$$unformatted" ] || { echo "gofmt: $$unformatted"; exit 1; }
	GOGC=400 GOMEMLIMIT=3GiB go vet ./...
	go vet -tags localonly ./cmd/openshift-install
	golangci-lint run ./...
	go run ./hack/imports
	hack/apidiff.sh
	shellcheck .ci/run $$(find data docs hack images test -name '*.sh')
	go run ./hack/tools -validate $(notdir $(patsubst %/,%,$(wildcard data/terraform/*/)))

vuln: need-go ## Look for known flaws in the code that the installer and cluster-agent call
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./cmd/...

clean: ## Remove what the build made
	rm -rf bin dist

need-go:
	@[ -n '$(GO)' ] || { echo 'Go was not found: put it on PATH, or run `make GO=/path/to/go`.'; exit 1; }

need-root:
	@[ "$$(id -u)" = 0 ] || { echo 'This needs root: run `sudo make $(MAKECMDGOALS)`.'; exit 1; }
