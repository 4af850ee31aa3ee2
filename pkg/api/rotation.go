package api

const (
	// RotationFile has, on a master, the number of the last rotation that has reached it.
	RotationFile = ConfigDir + "/rotation"
	// RetiringFile holds a Retiring, during the second step of a rotation.
	RetiringFile = PKIDir + "/retiring.json"
	// RenewedAnnotation holds a Renewed, once a Node has replaced all that the Retiring names.
	RenewedAnnotation = "machine.openshift.io/credentials-renewed"
)

// Retiring names the keys that a rotation is about to drop. A node replaces what they have signed.
type Retiring struct {
	Rotation int64 `json:"rotation"`
	// KubeletSigner is a PEM certificate.
	KubeletSigner []byte `json:"kubeletSigner,omitempty"`
	// ServiceAccountKey is the key's ID, as the header of a token has it.
	ServiceAccountKey string `json:"serviceAccountKey,omitempty"`
}

// Renewed is a node's answer to a Retiring.
type Renewed struct {
	Rotation int64 `json:"rotation"`
	// StalePods are those to which kubelet could not give a new token.
	StalePods []string `json:"stalePods,omitempty"`
}
