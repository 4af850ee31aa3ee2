package gcprig

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/stretchr/testify/require"
)

// The names that tests use.
const (
	Project = "example-project"
	// Region has no zone a, as on Google Cloud.
	Region = "us-east1"
)

var imageProjects = map[string]string{"flatcar-stable": "kinvolk-public", "fedora-coreos-stable": "fedora-coreos-cloud"}

func numberOf(project string) string { return fmt.Sprint(crc32.ChecksumIEEE([]byte(project))) }

func (c *Cloud) addImages() {
	for family, project := range imageProjects {
		image, images := Object{"diskSizeGb": "10", "family": family}, "projects/"+project+"/global/images/"
		c.put(images+family+"-1", image)
		c.store[images+"family/"+family] = image
	}
}

// AddProject makes a project that has its APIs enabled, and the quotas of a new one.
func (c *Cloud) AddProject(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	project := "projects/" + name
	for _, api := range []string{"compute", "dns", "iam", "sts"} {
		c.store["serviceusage/"+project+"/services/"+api+".googleapis.com"] = Object{}
	}
	c.store[project] = parse(`{"quotas": [{"metric": "NETWORKS", "limit": 5}, {"metric": "FIREWALLS", "limit": 100}, {"metric": "CPUS_ALL_REGIONS", "limit": 32}]}`)
	var zones []any
	for _, letter := range []string{"ai1a", "b", "c", "d"} {
		zone := project + "/zones/" + Region + "-" + letter
		zones = append(zones, linkPrefix+zone)
		c.put(zone, Object{"status": "UP", "region": linkPrefix + project + "/regions/" + Region})
		for _, kind := range []string{"e2-small", "e2-standard-2", "n1-standard-2", "n2-standard-2", "n2d-standard-2", "t2a-standard-2"} {
			c.put(zone+"/machineTypes/"+kind, Object{"guestCpus": 2, "architecture": "X86_64"})
		}
		c.store[zone+"/machineTypes/t2a-standard-2"]["architecture"] = "ARM64"
		for _, kind := range []string{"pd-balanced", "pd-ssd", "pd-standard"} {
			c.put(zone+"/diskTypes/"+kind, Object{})
		}
		if letter != "b" {
			c.put(zone+"/acceleratorTypes/nvidia-tesla-t4", Object{})
		}
	}
	region := parse(`{"quotas": [{"metric": "N2_CPUS", "limit": 24}, {"metric": "SSD_TOTAL_GB", "limit": 500}, {"metric": "NVIDIA_T4_GPUS", "limit": 1}]}`)
	region["zones"] = zones
	c.put(project+"/regions/"+Region, region)
}

// Add makes a resource from JSON, as a user would: one of Compute Engine at its path, or a zone or record beneath "dns/".
func (c *Cloud) Add(path, text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var failure *Failure
	switch o := parse("%s", text); {
	case strings.HasPrefix(path, "projects/"):
		failure = c.create(path, o)
	case strings.HasSuffix(path, "/managedZones"):
		_, failure = c.createZone(strings.Split(path, "/")[2], o)
	case strings.HasSuffix(path, "/rrsets"):
		c.store[recordPath(strings.TrimSuffix(path, "/rrsets"), o)] = o
	default:
		c.store[path] = o
	}
	require.Nil(c.t, failure)
}

// Remove deletes a resource behind the installer's back.
func (c *Cloud) Remove(pathOrLink string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	path := strings.TrimPrefix(pathOrLink, linkPrefix)
	require.Contains(c.t, c.store, path)
	c.remove(path)
}

// Set changes a field of a resource.
func (c *Cloud) Set(link, field, value string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.store[strings.TrimPrefix(link, linkPrefix)][field] = value
}

// All returns copies of the resources of a kind, such as "instances" or "rrsets", whose names contain a text.
func (c *Cloud) All(kind, inName string) (found []Object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, path := range c.paths(func(path string) bool {
		return kindOf(path) == kind && strings.Contains(c.store[path].Text("name"), inName)
	}) {
		found = append(found, plain(c.store[path]))
	}
	return found
}

// Census has a line for each resource, which changes with its content.
func (c *Cloud) Census() (lines []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, path := range c.paths(func(string) bool { return true }) {
		lines = append(lines, fmt.Sprintf("%s %.4x", path, sha256.Sum256(fmt.Append(nil, c.store[path]))))
	}
	return lines
}
