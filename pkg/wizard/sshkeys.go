package wizard

import (
	"os"
	"path/filepath"
	"strings"
)

type publicKey struct {
	path, text string
}

// publicKeys returns the keys in ~/.ssh that a config would accept. A key is
// optional, so what cannot be read is just not offered.
func (w *wizard) publicKeys() []publicKey {
	if w.Home == "" {
		return nil
	}
	dir := filepath.Join(w.Home, ".ssh")
	entries, _ := os.ReadDir(dir)
	var keys []publicKey
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".pub" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		data, err := os.ReadFile(path)
		trial := w.answers
		trial.SSHKey = strings.TrimSpace(string(data))
		if err == nil && trial.SSHKey != "" && trial.check() == nil {
			keys = append(keys, publicKey{path, trial.SSHKey})
		}
	}
	return keys
}
