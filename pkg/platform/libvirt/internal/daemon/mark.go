package daemon

import (
	"encoding/xml"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// markSpace is the XML namespace of a Mark. Clusters that exist depend on it.
const markSpace = "https://github.com/installer/installer"

// Mark says whose a domain or a network is. It lies in their metadata.
type Mark struct {
	InfraID   string    `xml:"infraID,attr"`
	Bootstrap bool      `xml:"bootstrap,attr,omitempty"`
	Created   time.Time `xml:"created,attr"`
}

// XML is the content of a metadata element.
func (m Mark) XML() (string, error) {
	text, err := xml.Marshal(struct {
		XMLName xml.Name `xml:"installer:cluster"`
		Space   string   `xml:"xmlns:installer,attr"`
		Mark
	}{Space: markSpace, Mark: m})
	return string(text), err
}

// markIn reads the XML of a domain or a network. What has no mark, or a damaged one, is nobody's.
func markIn(description string) Mark {
	var parsed struct {
		Metadata struct {
			Mark Mark `xml:"https://github.com/installer/installer cluster"`
		} `xml:"metadata"`
	}
	if xml.Unmarshal([]byte(description), &parsed) != nil {
		return Mark{}
	}
	return parsed.Metadata.Mark
}

// poolUUID is a pool's mark, since pools have no metadata.
func poolUUID(infraID string) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(markSpace+"/"+infraID))
}

// NotOurs is the error for a name that something without the cluster's mark has.
func NotOurs(kind, name string) error {
	return fmt.Errorf("libvirt has a %s called %s that is not this cluster's; remove or rename it", kind, name)
}
