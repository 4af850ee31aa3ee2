package ignition

import (
	"errors"

	"github.com/installer/installer/internal/satoken"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// retiring tells a node which keys a rotation is about to drop, if kubelet holds anything that they have signed.
func retiring(b *builder, keys pki.Keys) {
	if keys.Outgoing == nil {
		return
	}
	old := api.Retiring{Rotation: keys.Rotation, KubeletSigner: keys.Outgoing.Authorities[pki.KubeletSigner].Cert}
	if key := keys.Outgoing.ServiceAccount; key != nil {
		var err error
		_, old.ServiceAccountKey, err = satoken.PublicKey(key)
		b.err = errors.Join(b.err, err)
	}
	if old.KubeletSigner != nil || old.ServiceAccountKey != "" {
		jsonFile(b, api.RetiringFile, old)
	}
}

// serviceAccountKeys gives a master the key that signs tokens, and during a rotation the other one that it accepts.
func serviceAccountKeys(b *builder, keys pki.Keys) {
	b.file(api.PKIDir+"/service-account.key", secret, keys.ServiceAccount)
	if standby := keys.Standby().ServiceAccount; standby != nil {
		key, _, err := satoken.PublicKey(standby)
		b.err, b.view.StandbyAccountKey = errors.Join(b.err, err), true
		b.file(api.PKIDir+"/service-account-standby.pub", public, key)
	}
}
