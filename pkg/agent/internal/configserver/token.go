package configserver

import (
	"crypto/subtle"

	"github.com/installer/installer/pkg/api"
)

// accepts reports whether token is the pool's.
func accepts(pool api.Pool, token string) bool {
	return subtle.ConstantTimeCompare([]byte(api.HashToken(token)), []byte(pool.TokenHash)) == 1
}
