package etcd

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
)

// Value is the content of a key. Version is zero if there is no such key.
type Value struct {
	Data    []byte `json:"value"`
	Version int64  `json:"mod_revision,string"`
}

type rangeAnswer struct {
	Values []Value `json:"kvs"`
}

type txnAnswer struct {
	Succeeded bool `json:"succeeded"`
}

var encode = base64.StdEncoding.EncodeToString

// Get reads a key.
func (q Quorum) Get(ctx context.Context, key string) (Value, error) {
	answer, err := ask[rangeAnswer](ctx, q.address, "kv/range", fmt.Sprintf(`{"key": %q}`, encode([]byte(key))))
	if err != nil || len(answer.Values) == 0 {
		return Value{}, err
	}
	return answer.Values[0], nil
}

// Put writes a key, unless that has changed since it had the value's Version.
func (q Quorum) Put(ctx context.Context, key string, value Value) error {
	answer, err := ask[txnAnswer](ctx, q.address, "kv/txn", fmt.Sprintf(
		`{"compare": [{"key": %[1]q, "target": "MOD", "mod_revision": "%[2]d"}], "success": [{"request_put": {"key": %[1]q, "value": %[3]q}}]}`,
		encode([]byte(key)), value.Version, encode(value.Data)))
	if err == nil && !answer.Succeeded {
		return errors.New(key + " has changed meanwhile")
	}
	return err
}
