package backupfile

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/pem"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/installer/installer/pkg/api"
)

var files = []api.File{{Path: "install-config.yaml", Data: []byte("apiVersion: v1\n")}, {Path: "manifests/mü e.yaml", Data: []byte("{}")}}

func snapshot() []byte {
	sum := sha256.Sum256([]byte("database"))
	return append([]byte("database"), sum[:]...)
}

func write(t *testing.T, recipients ...age.Recipient) []byte {
	var out bytes.Buffer
	require.NoError(t, Write(&out, recipients, Index{InfraID: "demo-b2c4d"}, files, bytes.NewReader(snapshot())))
	return out.Bytes()
}

func save(t *testing.T, content []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(name, content, 0o600))
	return name
}

func read(t *testing.T, content []byte, identities ...age.Identity) (*Backup, error) {
	file, err := os.Open(save(t, content))
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return Read(file, identities)
}

func assertWhole(t *testing.T, b *Backup) {
	t.Helper()
	assert.Equal(t, "demo-b2c4d", b.Index.InfraID)
	assert.Equal(t, files, b.Files)
	stream, err := b.Snapshot()
	require.NoError(t, err)
	data, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Equal(t, snapshot(), data)
}

// The file was written by the first installer with backups, and is never written again.
func TestFormat1StillOpens(t *testing.T) {
	content, err := os.ReadFile("testdata/format-1.zip")
	require.NoError(t, err)
	b, err := read(t, content)
	require.NoError(t, err)
	assertWhole(t, b)
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	whole := write(t)
	for n := 0; n < len(whole); n += 3 {
		_, err := read(t, whole[:n])
		require.Error(t, err, "cut at %d", n)

		altered := bytes.Clone(whole)
		altered[n] ^= 0x10
		// Some bytes are ones that no reader uses, such as an entry's date.
		if b, err := read(t, altered); err == nil {
			assertWhole(t, b)
		}
	}
}

func repack(t *testing.T, from, to string) []byte {
	whole := write(t)
	in, err := zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
	require.NoError(t, err)
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, file := range in.File {
		content, err := file.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		entry, err := archive.Create(strings.ReplaceAll(file.Name, from, to))
		require.NoError(t, err)
		_, err = entry.Write(bytes.ReplaceAll(data, []byte(from), []byte(to)))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func TestEditedArchivesAreRefused(t *testing.T) {
	for _, c := range []struct{ from, to, message string }{
		{`"format": 1`, `"format": 2`, "use the newer installer"},
		{"apiVersion", "apiversion", "does not match its digest"},
		{"database", "datafile", "cut short or altered"},
		{"manifests/", "../../", "cut short or altered"},
		{"backup.json", "other.json", "no file of"},
	} {
		_, err := read(t, repack(t, c.from, c.to))
		assert.ErrorContains(t, err, c.message, c.from)
	}
}

func TestNoBackupIsWrittenOfACutSnapshot(t *testing.T) {
	assert.ErrorContains(t, Write(io.Discard, nil, Index{}, files, bytes.NewReader(snapshot()[:20])), "cut short")
}

func TestEncryption(t *testing.T) {
	ageKey, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	sshPublic, err := ssh.NewPublicKey(public)
	require.NoError(t, err)
	sshKey, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(t, err)

	asSaved := "\uFEFF# the team\r\n\r\n" + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(sshPublic))) + " laptop\r\n"
	recipients, err := Recipients([]string{ageKey.Recipient().String(), save(t, []byte(asSaved))})
	require.NoError(t, err)
	content := write(t, recipients...)
	assert.NotContains(t, string(content), "install-config")

	for _, key := range [][]byte{[]byte(" \r\n" + ageKey.String() + " \r\n"), pem.EncodeToMemory(sshKey)} {
		identities, err := Identities([]string{save(t, key)})
		require.NoError(t, err)
		b, err := read(t, content, identities...)
		require.NoError(t, err)
		assertWhole(t, b)
	}

	_, err = read(t, content)
	require.ErrorContains(t, err, "--identity")
	_, err = read(t, content[:len(content)-1], ageKey)
	require.ErrorContains(t, err, "cut short")
	other, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	_, err = read(t, content, other)
	require.ErrorContains(t, err, "other keys")

	_, err = Identities([]string{ageKey.String()})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), ageKey.String())
	for _, mistake := range []string{ageKey.String(), save(t, []byte(ageKey.String())), save(t, nil), ""} {
		_, err = Recipients([]string{mistake})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), ageKey.String())
	}
}
