package installconfig

import (
	"fmt"
	"strings"
	"testing"
)

func TestRefusedFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 25 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	testRefusals(t, map[string]refusal{
		"empty":             {"# nothing\n", "the file has no keys"},
		"not YAML":          {onLocal + "pullSecret: '" + secret, "not valid YAML: line 5"},
		"tab":               {onLocal + "proxy:\n\thttpProxy: x", "plain spaces"},
		"two documents":     {onLocal + "---\n" + onLocal, "second document starts on line 6"},
		"too large":         {onLocal + strings.Repeat("#", maxFileSize), "limit of 1 MiB"},
		"alias bomb":        {bomb, "aliases expanded"},
		"aliased long text": {"a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 9) + "]", "aliases expanded"},
		"alias loop":        {"a: &a [*a]", "contains itself"},
		"tag":               {onLocal + "pullSecret: !vault " + secret, "line 5 has a YAML tag"},
		"template":          {onLocal + "sshKey: {{ key }}", "template"},
		"control character": {onLocal + `sshKey: "a\0"`, "control character"},
		"merged scalar":     {onLocal + "<<: text", "not a mapping"},
	})
}

func TestRefusedKeys(t *testing.T) {
	testRefusals(t, map[string]refusal{
		"misspelt":          {onLocal + "sshKeys: x", "line 5: sshKeys: unknown key; did you mean sshKey?"},
		"too shallow":       {onLocal + "replicas: 3", "it belongs under controlPlane or under compute"},
		"too deep":          {onLocal + "networking: {pullSecret: " + secret + "}", "it belongs at the top level"},
		"like no other":     {onLocal + "proxy: {carrierPigeon: x}", "the keys here are httpProxy, httpsProxy, noProxy"},
		"secret as a key":   {onLocal + `'{"auth":"` + secret + `"}': x`, "line 5: (key): unknown key"},
		"repeated":          {onLocal + "BaseDomain: example.com", "line 5: BaseDomain: repeats the key on line 2"},
		"repeated label":    {onLocal + "controlPlane: {labels: {a: b, a: c}}", "controlPlane.labels[a]: repeats"},
		"repeated fragment": {onLocal + "controlPlane: {kubelet: {maxPods: 1, maxPods: 2}}", "controlPlane.kubelet.maxPods: repeats"},
		"old and new":       {onLocal + "networking:\n  serviceCIDR: 10.1.0.0/16\n  serviceNetwork: [10.2.0.0/16]", "line 6: networking.serviceCIDR: is another name of serviceNetwork[0], and disagrees with it on line 7"},
		"two host sizes":    {onLocal + "networking: {clusterNetwork: [{cidr: 10.4.0.0/16, hostPrefix: 23, hostSubnetLength: 8}]}", "disagrees"},
		"fips":              {onLocal + "fips: true", `fips: "true" is not supported`},
		"machines":          {onLocal + "machines: [{name: master}]", "machines: is not supported: move"},
		"hyperthreading":    {onLocal + "compute: [{hyperthreading: Disabled}]", "compute[0].hyperthreading"},
		"architecture":      {onLocal + "controlPlane: {architecture: arm64}", `"arm64" is not supported`},
		"not a list":        {onLocal + "compute: {name: worker}", "compute: must be a list"},
		"empty entry":       {onLocal + "compute: [null]", "compute[0]: is empty"},
		"not a section":     {onLocal + "controlPlane: 3", "must hold keys"},
		"old version":       {strings.Replace(onLocal, "v1", "v1beta2", 1), "v1beta2 is too old; write v1"},
		"unknown version":   {strings.Replace(onLocal, "v1", "v2", 1), `"v2" is not a version`},
	})
}

func TestRefusedNames(t *testing.T) {
	named := func(name string) string { return strings.Replace(onLocal, "demo", name, 1) }
	label := strings.Repeat("a", 58)
	testRefusals(t, map[string]refusal{
		"no metadata":       {strings.Replace(onLocal, "metadata: {name: demo}", "", 1), "metadata.name: is required"},
		"null name":         {named("null"), "line 3: metadata.name: is required"},
		"underscore":        {named("my_cluster"), "is not a DNS name"},
		"long label":        {named(strings.Repeat("a", 64)), "is not a DNS name"},
		"long derived name": {named(strings.Repeat(label+".", 3) + label), "would have 255 characters"},
		"secret as a name":  {named(`'{"auth":"` + secret + `"}'`), "the value is not a DNS name"},
		"upper-case domain": {strings.Replace(onLocal, "example", "Example", 1), `write "example.com"`},
	})
}

func TestRefusedPools(t *testing.T) {
	pool := func(fields string) string { return onNone + "compute: [{" + fields + "}]" }
	testRefusals(t, map[string]refusal{
		"no master":       {onLocal + "controlPlane: {replicas: 0}", "at least one master"},
		"negative":        {pool("replicas: -1"), "not a whole number"},
		"overflowing":     {pool("replicas: 99999999999999999999"), "not a whole number"},
		"octal":           {pool("replicas: 010"), "leading zero"},
		"too many":        {pool("replicas: 4998"), "limit of 5000 machines"},
		"same name":       {pool("}, {name: worker"), "compute[1].name: another pool is called worker"},
		"master":          {pool("name: master"), "reserved"},
		"bootstrap":       {pool("name: bootstrap"), "reserved"},
		"edge":            {pool("name: edge"), "Local Zones"},
		"long name":       {pool("name: " + strings.Repeat("a", 31)), "up to 30"},
		"label key":       {pool("labels: {a b: c}"), "compute[0].labels[a b]: the key"},
		"label value":     {pool("labels: {a: b c}"), "compute[0].labels[a]: the value"},
		"taint effect":    {pool("taints: [{key: a, effect: Never}]"), "not one of NoSchedule"},
		"same taint":      {pool("taints: [{key: a, effect: NoExecute}, {key: a, value: b, effect: NoExecute}]"), "another taint"},
		"snippet path":    {pool("snippets: [/etc/a.ign]"), "relative"},
		"kubelet as text": {pool("kubelet: fast"), "key: value pairs"},
	})
}

func TestRefusedNetworks(t *testing.T) {
	network := func(fields string) string { return onNone + "networking: {" + fields + "}\n" }
	pods := func(fields string) string { return network("clusterNetwork: [{" + fields + "}]") }
	testRefusals(t, map[string]refusal{
		"host bits":           {network("machineCIDR: 192.168.126.10/24"), "write 192.168.126.0/24 (written as machineCIDR)"},
		"no prefix":           {network("serviceNetwork: [10.1.0.0]"), "is not a CIDR"},
		"IPv6":                {network("machineNetwork: [{cidr: 'fd00::/64'}]"), "IPv6"},
		"loopback":            {network("serviceCIDR: 127.1.0.0/16"), "the loopback range"},
		"inside a default":    {network("serviceCIDR: 10.0.8.0/24"), "networking.serviceNetwork[0]: 10.0.8.0/24 overlaps networking.machineNetwork[0].cidr"},
		"around a default":    {network("machineCIDR: 172.24.0.0/13"), "networking.machineNetwork[0].cidr: 172.24.0.0/13 overlaps networking.serviceNetwork[0]"},
		"two machine ranges":  {network("machineNetwork: [{cidr: 10.0.0.0/16}, {cidr: 10.0.1.0/24}]"), "10.0.0.0/16 (line 5)"},
		"two pod networks":    {pods("cidr: 10.4.0.0/16}, {cidr: 10.5.0.0/16"), "only one clusterNetwork"},
		"two service ranges":  {network("serviceNetwork: [10.4.0.0/16, 10.5.0.0/16]"), "only one serviceNetwork"},
		"large service range": {network("serviceCIDR: 10.32.0.0/11"), "20 host bits"},
		"small service range": {network("serviceCIDR: 10.32.0.0/29"), "too small"},
		"no pod range":        {pods("hostPrefix: 24"), "clusterNetwork[0].cidr: is required"},
		"few pod subnets":     {pods("cidr: 10.4.0.0/21"), "for 4 nodes, and the pools have 6"},
		"subnet too large":    {pods("cidr: 10.4.0.0/24"), "does not fit"},
		"subnet too small":    {pods("cidr: 10.4.0.0/16, hostPrefix: 29"), "at most 28"},
		"too many subnets":    {pods("cidr: 11.0.0.0/8, hostPrefix: 25"), "65536 subnets"},
		"misspelt type":       {network("networkType: OVNKubernets"), "write OVNKubernetes"},
		"MTU":                 {network("mtu: 100"), "between 576 and 9216"},
		"MTU of own network":  {network("mtu: 1400, networkType: Calico"), "built-in pod network only"},
		"DNS domain":          {network("dnsDomain: .local"), "networking.dnsDomain"},
		"small local network": {onLocal + "networking: {machineCIDR: 10.0.0.0/28}\ncompute: [{replicas: 6}]", "addresses for 6 machines, and the pools have 7"},
		"full local default":  {onLocal + "compute: [{replicas: 246}]", "addresses for 246 machines"},
		"two local networks":  {onLocal + "networking: {machineNetwork: [{cidr: 10.0.0.0/24}, {cidr: 10.0.1.0/24}]}", "takes one machine network"},
	})
}

func TestRefusedCredentials(t *testing.T) {
	testRefusals(t, map[string]refusal{
		"cut pull secret":      {onLocal + `pullSecret: '{"auths":{"a":{"auth":"` + secret + `'`, "is not valid JSON"},
		"unquoted pull secret": {onLocal + `pullSecret: {"auths":"` + secret + `"}`, "single quotes"},
		"no auths":             {onLocal + `pullSecret: '{"a":"` + secret + `"}'`, "must have the form"},
		"credential helper":    {onLocal + `pullSecret: '{"auths":{"quay.io":{}},"credsStore":"desktop"}'`, "no auth for quay.io"},
		"private SSH key":      {onLocal + "sshKey: |\n  -----BEGIN OPENSSH PRIVATE KEY-----\n  " + secret, "is a private key"},
		"bad second SSH key":   {onLocal + "sshKey: |\n  " + publicKey + "\n  " + secret, "key 2 is not"},
		"folded SSH keys":      {onLocal + "sshKey: >\n  " + publicKey + "\n  " + publicKey, "several keys on one line"},
		"proxy scheme":         {onLocal + "proxy: {httpProxy: 'user:" + secret + "@proxy:3128'}", "must be http:// or https://"},
		"proxy password":       {onLocal + "proxy: {httpProxy: 'http://user:" + secret + "%@proxy'}", "percent-encoded"},
		"slash in password":    {onLocal + "proxy: {httpProxy: 'http://user:1/" + secret + "@proxy'}", "percent-encoded"},
		"only exceptions":      {onLocal + "proxy: {noProxy: example.com}", "needs httpProxy or httpsProxy"},
		"exception":            {onLocal + "proxy: {httpProxy: 'http://proxy', noProxy: a b}", "separate entries with commas"},
		"key in the bundle":    {onLocal + "additionalTrustBundle: '-----BEGIN EC PRIVATE KEY----- " + secret + "'", "holds a private key"},
		"cut bundle":           {onLocal + "additionalTrustBundle: '-----BEGIN CERTIFICATE----- AAAA'", "whole PEM certificates"},
		"bad certificate":      {onLocal + `additionalTrustBundle: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"`, "certificate 1 cannot be read"},
		"mirror with a tag":    {onLocal + "imageDigestSources: [{source: quay.io/a, mirrors: ['b.io/a:v1']}]", "imageDigestSources[0].mirrors[0]"},
		"no mirrors":           {onLocal + "imageContentSources: [{source: quay.io/a}]", "mirrors: is required (written as imageContentSources)"},
	})
}

func TestRefusedKubernetesSettings(t *testing.T) {
	apiServer := func(fields string) string { return onLocal + "kubernetes: {apiServer: {" + fields + "}}" }
	testRefusals(t, map[string]refusal{
		"unknown add-on": {onLocal + "addons: [console]", "not one of ingress, loadbalancer, metrics, monitoring, storage"},
		"add-on twice":   {onLocal + "addons: [ingress, Ingress]", "listed twice"},
		"gate's name":    {onLocal + "kubernetes: {featureGates: {a=b: true}}", "not the name of a feature gate"},
		"gate's value":   {onLocal + "kubernetes: {featureGates: {A: maybe}}", "neither true nor false"},
		"plain issuer":   {apiServer("oidc: {issuerURL: 'http://id', clientID: a}"), "must be https://"},
		"API version":    {apiServer("runtimeConfig: {Batch: true}"), "not an API version"},
		"SAN":            {apiServer("extraSANs: ['https://a']"), "extraSANs[0]"},
		"dashed flag":    {apiServer("extraArgs: {--v: 2}"), "without the leading dashes"},
		"our flag":       {apiServer("extraArgs: {etcd-servers: " + secret + "}"), "extraArgs[etcd-servers]: the installer sets"},
	})
}

func TestRefusedPlatforms(t *testing.T) {
	platform := func(text string) string { return header + "platform: " + text + "\n" }
	aws := func(fields string) string { return platform("{aws: {region: us-east-1, " + fields + "}}") }
	awsPool := func(fields string) string { return onAWS + "compute: [{platform: {aws: {" + fields + "}}}]" }
	openStack := func(fields string) string { return platform("{openstack: {externalNetwork: public, " + fields + "}}") }
	hosts := func(second string) string {
		return platform("{none: {hosts: [{name: a, role: master, macAddress: '02:00:00:00:00:01', installDisk: /dev/sda}, {" + second + "}]}}")
	}
	testRefusals(t, map[string]refusal{
		"missing":        {header, "platform: is required; choose one of local, none"},
		"two":            {platform("{local: {}, none: {}}"), "exactly one platform"},
		"one we lack":    {platform("{vSphere: {password: " + secret + "}}"), `"vsphere" is not a platform of this installer; it has local, none, aws, openstack, libvirt`},
		"name we lack":   {platform("azure"), `"azure" is not a platform`},
		"another's pool": {onLocal + "compute: [{platform: {aws: {type: m5.large}}}]", "the cluster's platform is local"},
		"local setting":  {platform("{local: {size: 3}}"), "platform.local.size: unknown key"},
		"internal":       {onNone + "publish: Internal", "not supported on none"},
		"release URL":    {platform("{none: {releaseURL: 'ftp://a/b'}}"), "platform.none.releaseURL"},
		"host's name":    {hosts("name: a, role: worker, macAddress: '02:00:00:00:00:02', installDisk: /dev/sda"), "hosts[1].name"},
		"host's role":    {hosts("name: b, role: gpu, macAddress: '02:00:00:00:00:02', installDisk: /dev/sda"), "hosts[1].role"},
		"host's MAC":     {hosts("name: b, role: worker, macAddress: 02-00-00-00-00-01, installDisk: /dev/sda"), "another host has this address"},
		"host's disk":    {hosts("name: b, role: worker, macAddress: '02:00:00:00:00:02', installDisk: sda"), "hosts[1].installDisk"},
		"disk, no MAC":   {hosts("name: b, role: worker, installDisk: /dev/sda"), "hosts[1].macAddress: is required with installDisk"},
		"MAC, no disk":   {hosts("name: b, role: worker, macAddress: '02:00:00:00:00:02'"), "hosts[1].installDisk: is required with macAddress"},
		"host's address": {hosts("name: b, role: worker, address: 'fd00::1'"), "not an IPv4 address"},
		"same address":   {hosts("name: b, role: worker, address: 10.0.0.2}, {name: c, role: worker, address: 10.0.0.2"), "hosts[2].address"},
		"two bootstraps": {hosts("name: b, role: bootstrap}, {name: c, role: bootstrap"), "a cluster has one"},
		"extra master":   {hosts("name: b, role: master") + "\ncontrolPlane: {replicas: 1}", "could never join"},
		"balancer":       {platform("{none: {balancerAddress: lb.example.com}}"), "platform.none.balancerAddress"},
		"no region":      {platform("aws"), "platform.aws.region: is required"},
		"zone as region": {platform("{aws: {region: us-east-1a}}"), "is not a region"},
		"reserved tag":   {aws("userTags: {kubernetes.io/cluster/x: owned}"), "reserved"},
		"subnet":         {aws("subnets: [vpc-1]"), "must start with subnet-"},
		"large VPC":      {onAWS + "networking: {machineCIDR: 10.0.0.0/15}", "too large for a VPC"},
		"spot masters":   {aws("defaultMachinePlatform: {spotMarketOptions: {}}"), "masters cannot be spot"},
		"foreign zone":   {awsPool("zones: [us-west-2a]"), "not a zone of us-east-1"},
		"iops on gp2":    {awsPool("rootVolume: {type: gp2, iops: 100}"), "takes no iops"},
		"io1 needs iops": {awsPool("rootVolume: {type: io1}"), "iops: is required"},
		"tiny price":     {awsPool("spotMarketOptions: {maxPrice: 0.001}"), "above 0.001"},
		"few iops":       {awsPool("rootVolume: {iops: 100}"), "must be from 3000 to 80000 for this gp3 volume"},
		"many iops":      {awsPool("rootVolume: {type: io1, size: 20, iops: 1001}"), "must be from 100 to 1000"},
		"large volume":   {awsPool("rootVolume: {type: standard, size: 2000}"), "at most 1024 GiB"},
		"tag name":       {aws("userTags: {name: x}"), "reserved"},
		"tags by case":   {aws("userTags: {team: x, Team: y}"), "differs only in case"},
		"tag text":       {aws("userTags: {team: 'a, b'}"), "take only letters"},
		"eight tags":     {aws("userTags: {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x}"), "remove 1"},
		"price":          {awsPool("spotMarketOptions: {maxPrice: $1}"), "is not a price"},
		"no flavor":      {openStack(""), "defaultMachinePlatform.type: is required"},
		"two flavors":    {openStack("computeFlavor: a, defaultMachinePlatform: {type: b}"), "disagrees"},
		"floating IP":    {openStack("computeFlavor: a, apiFloatingIP: auto"), "not an IP address"},
		"volume types":   {openStack("defaultMachinePlatform: {type: a, rootVolume: {size: 30, types: [a, b]}}"), "2 types for 0 zones"},
		"libvirt URI":    {platform("{libvirt: {URI: 'xen:///system'}}"), "platform.libvirt.URI"},
		"libvirt bridge": {platform("{libvirt: {network: {if: a-very-long-bridge}}}"), "up to 15"},
		"libvirt image":  {platform("{libvirt: {defaultMachinePlatform: {image: x}}}"), "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE"},
		"memory in GiB":  {platform("{libvirt: {defaultMachinePlatform: {memoryMiB: 8}}}"), "at least 512"},
	})
}
