package api

import (
	"net/netip"
	"time"
)

const (
	// JournalName is the name in the certificate with which machines serve JournalPort, and JournalPairFile has that certificate.
	JournalName     = "journal"
	JournalPairFile = PKIDir + "/journal.pem"
	// ReportScript prints the part of a machine's report that its argument names.
	ReportScript = ConfigDir + "/report.sh"
	// MastersPath is where the bootstrap machine gives a JSON list of Peer. It relays a CONNECT to any of them.
	MastersPath = "/masters"
)

// ReportParts are served at /<part>. The first has the last lines of the units that have failed.
var ReportParts = []string{"failed", "status", "journal"}

// Peer is a master that has registered.
type Peer struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
}

// CertificatesConfigMap, in kube-system, has a JSON list of Expiry under each master's name.
const CertificatesConfigMap = "master-certificates"

// Expiry is when a certificate ends.
type Expiry struct {
	Name     string    `json:"name"`
	NotAfter time.Time `json:"notAfter"`
	// Renewed is set if the cluster renews it before then.
	Renewed bool `json:"renewed"`
}
