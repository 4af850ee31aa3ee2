// Package satoken tells which key has signed a service-account token.
package satoken

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
)

// PublicKey returns the PEM public key of a PEM private key, and the ID that the API server gives it.
func PublicKey(private []byte) (public []byte, id string, err error) {
	block, _ := pem.Decode(private)
	if block == nil {
		return nil, "", errors.New("the service-account key is not PEM")
	}
	key, err := x509.ParseECPrivateKey(block.Bytes)
	if err != nil {
		return nil, "", err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	sum := sha256.Sum256(der)
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), base64.RawURLEncoding.EncodeToString(sum[:]), err
}

// KeyID is the one in a token's header, or empty for what is no token.
func KeyID(token []byte) string {
	encoded, _, _ := bytes.Cut(token, []byte("."))
	text, err := base64.RawURLEncoding.AppendDecode(nil, encoded)
	var header struct {
		KeyID string `json:"kid"`
	}
	if err != nil || json.Unmarshal(text, &header) != nil {
		return ""
	}
	return header.KeyID
}
