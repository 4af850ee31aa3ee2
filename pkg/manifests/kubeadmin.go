package manifests

import (
	"encoding/base32"
	"io"
	"strings"
)

// NewKubeadminPassword makes a Kubernetes bootstrap token: the one kind of
// bearer token that needs no controller and ends when its Secret is deleted.
func NewKubeadminPassword(random io.Reader) (string, error) {
	secret := make([]byte, 10) // the 16 characters that the format allows
	if _, err := io.ReadFull(random, secret); err != nil {
		return "", err
	}
	return "kubadm." + strings.ToLower(base32.StdEncoding.EncodeToString(secret)), nil
}
