package etcdsnapshot

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func snapshot(size int) []byte {
	data := bytes.Repeat([]byte{7}, size)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func TestVerifyFindsTheDigestAtAnyPlaceInItsBuffer(t *testing.T) {
	for _, size := range []int{1, 4096, 1<<20 - 33, 1<<20 - 32, 1<<20 - 31, 1 << 20, 3 << 20} {
		whole := snapshot(size)
		sum, err := Verify(iotest.HalfReader(bytes.NewReader(whole)))
		require.NoError(t, err, size)
		assert.Equal(t, whole[size:], sum)

		_, err = Verify(bytes.NewReader(whole[:len(whole)-1]))
		require.ErrorIs(t, err, ErrDamaged, size)
		whole[size-1]++
		_, err = Verify(bytes.NewReader(whole))
		require.ErrorIs(t, err, ErrDamaged, size)
	}
}

func TestSaveLeavesNothingOfADamagedSnapshot(t *testing.T) {
	dir := t.TempDir()
	for _, damaged := range [][]byte{nil, snapshot(0), snapshot(100)[1:]} {
		require.ErrorIs(t, Save(filepath.Join(dir, "etcd.db"), bytes.NewReader(damaged)), ErrDamaged)
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestFinderSeesATextAcrossWrites(t *testing.T) {
	for text, want := range map[string]bool{"cluster-id": true, "cluster-it": false} {
		finder := &Finder{Text: text}
		_, err := io.Copy(finder, iotest.OneByteReader(strings.NewReader("the cluster-id of it")))
		require.NoError(t, err)
		assert.Equal(t, want, finder.Found, text)
	}
}
