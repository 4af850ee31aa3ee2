package ignition

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/installer/installer/pkg/api"
)

// DeliveredFile ends a delivery, as in data/systemd/await-delivery.conf.
const DeliveredFile = api.ReleaseDir + "/delivered"

// Login lets the installer into a bootstrap machine as core, and lets it tell that machine from any other.
type Login struct {
	// HostKey is a private Ed25519 key in OpenSSH's format. The others are lines of authorized_keys.
	HostKey, HostPublicKey, AuthorizedKey []byte
}

// DeliveredContent is a file that Ignition would have written as root.
type DeliveredContent struct {
	Path string
	Mode int64
	Data []byte
}

// SplitOff takes the cluster's own files out of bootstrap.ign, keys and all, for a platform that has no
// room for them in user data. What the user added elsewhere, or with more than a mode and content, stays.
func SplitOff(config []byte) (rest []byte, files []DeliveredContent, err error) {
	// Raw messages keep the fields of whichever version the user left the file in.
	var whole, storage map[string]json.RawMessage
	var listed []json.RawMessage
	if err := errors.Join(json.Unmarshal(config, &whole), json.Unmarshal(whole["storage"], &storage), json.Unmarshal(storage["files"], &listed)); err != nil {
		return nil, nil, fmt.Errorf("bootstrap.ign has no list of files: %w", err)
	}
	kept := []json.RawMessage{}
	for _, text := range listed {
		if file, ok := plainFile(text); ok {
			files = append(files, file)
		} else {
			kept = append(kept, text)
		}
	}
	if storage["files"], err = json.Marshal(kept); err != nil {
		return nil, nil, err
	}
	if whole["storage"], err = json.Marshal(storage); err != nil {
		return nil, nil, err
	}
	rest, err = json.Marshal(whole)
	return rest, files, err
}

func plainFile(text []byte) (DeliveredContent, bool) {
	var f types.File
	if json.Unmarshal(text, &f) != nil || !strings.HasPrefix(f.Path, api.ConfigDir+"/") || f.Mode == nil || f.Contents.Source == nil ||
		f.Contents.Compression != nil || f.Append != nil || f.User != (types.NodeUser{}) || f.Group != (types.NodeGroup{}) {
		return DeliveredContent{}, false
	}
	content, err := dataurl.DecodeString(*f.Contents.Source)
	if err != nil {
		return DeliveredContent{}, false
	}
	return DeliveredContent{f.Path, int64(*f.Mode), content.Data}, true
}

// awaitDelivery has a guest wait for what SplitOff took out, and for the release.
func awaitDelivery(b *builder, login Login) {
	b.file("/etc/ssh/ssh_host_ed25519_key", secret, login.HostKey)
	b.file("/etc/ssh/ssh_host_ed25519_key.pub", public, login.HostPublicKey)
	b.config.Passwd.Users = []types.PasswdUser{{Name: "core", SSHAuthorizedKeys: []types.SSHAuthorizedKey{types.SSHAuthorizedKey(strings.TrimSpace(string(login.AuthorizedKey)))}}}
	b.unit(types.Unit{
		Name:    "cluster-agent-fetch.service",
		Dropins: []types.Dropin{{Name: "50-await-delivery.conf", Contents: new(string(b.render("systemd/await-delivery.conf")))}},
	})
}
