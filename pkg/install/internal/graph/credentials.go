package graph

import (
	"crypto/tls"
	"errors"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/pki"
)

// Credentials are what a rotation replaces. Every certificate in the directory follows from them.
type Credentials struct {
	Keys     pki.Keys
	Tokens   Tokens
	Password string
}

// RecallCredentials reads them from the state.
func RecallCredentials(store *asset.Store) (c Credentials, err error) {
	var keysErr, tokensErr error
	c.Keys, keysErr = asset.Recall[pki.Keys](store, KeysID)
	c.Tokens, tokensErr = asset.Recall[Tokens](store, TokensID)
	c.Password, err = asset.Recall[string](store, PasswordID)
	return c, errors.Join(keysErr, tokensErr, err)
}

// Rotate gives this run other credentials, and has the certificates issued again whose CA no longer signs.
func (a *Assets) Rotate(store *asset.Store, c Credentials) error {
	a.Outside.rotated = &c
	a.Thaw(a.Keys, a.Tokens, a.password)
	for _, leaf := range []struct {
		id     string
		asset  asset.Node
		signer pki.Authority
	}{{AdminID, a.admin, pki.APIClients}, {ConfigServerID, a.ConfigServer, pki.Root}, {journalID, a.Journal, pki.Journal}} {
		stored, err := asset.Recall[pki.Pair](store, leaf.id)
		if err != nil {
			return err
		}
		if pair, err := tls.X509KeyPair(stored.Cert, stored.Key); err != nil || !c.Keys.Authorities[leaf.signer].Signed(pair.Leaf) {
			a.Thaw(leaf.asset)
		}
	}
	return nil
}
