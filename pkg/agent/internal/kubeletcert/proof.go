package kubeletcert

import (
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"time"
)

// A pool's token does not say which machine has it. So a machine proves that a Node is its own with kubelet's last
// certificate, even an expired one. That, and a signature of the request by its key, follow the request as PEM blocks.

// WithProof adds the proof to a request, if pairFile holds a certificate and its key.
func WithProof(request []byte, pairFile string) []byte {
	last, err := tls.LoadX509KeyPair(pairFile, pairFile)
	signer, ok := last.PrivateKey.(crypto.Signer)
	block, _ := pem.Decode(request)
	if err != nil || !ok || block == nil {
		return request
	}
	digest := sha256.Sum256(block.Bytes)
	signature, err := signer.Sign(rand.Reader, digest[:], crypto.SHA256)
	if err != nil {
		return request // it is enough for a name that has no Node
	}
	return slices.Concat(request,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: last.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "SIGNATURE", Bytes: signature}))
}

// Proof returns the client certificate whose key has signed the request, if one of signers issued it. It may have expired.
func Proof(request []byte, signers *x509.CertPool) (*x509.Certificate, error) {
	var blocks [3]*pem.Block
	for i := range blocks {
		if blocks[i], request = pem.Decode(request); blocks[i] == nil {
			return nil, errors.New("the request has no earlier certificate")
		}
	}
	last, err := x509.ParseCertificate(blocks[1].Bytes)
	if err != nil {
		return nil, err
	}
	if err := last.CheckSignature(x509.ECDSAWithSHA256, blocks[0].Bytes, blocks[2].Bytes); err != nil {
		return nil, err
	}
	unexpired := *last
	unexpired.NotAfter = time.Now().Add(time.Hour)
	_, err = unexpired.Verify(x509.VerifyOptions{Roots: signers, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	return last, err
}
