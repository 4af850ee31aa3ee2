package configserver

import (
	"crypto/subtle"

	"github.com/installer/installer/pkg/api"
)

// accepts reports whether token is the pool's, or its other one during a rotation.
func accepts(pool api.Pool, token string) bool {
	hash := []byte(api.HashToken(token))
	return subtle.ConstantTimeCompare(hash, []byte(pool.TokenHash))|subtle.ConstantTimeCompare(hash, []byte(pool.StandbyTokenHash)) == 1
}
