package openstack

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

func TestTheServiceMachineIsReplacedOnceItsCANoLongerSigns(t *testing.T) {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	next, err := pki.NewReplacements(2, time.Now())
	require.NoError(t, err)
	l := &layout{}
	l.Keys, l.service.Name = keys, "service"
	create := func() {
		l.existing = owned.Items{{Kind: owned.Server, Name: "service", Mark: owned.Mark{l.signerTag()}}}
	}
	create()

	l.Keys = l.Keys.TrustBoth(2, next)
	assert.Empty(t, l.serviceLacks())
	l.Keys, err = l.Keys.IssueFromNew()
	require.NoError(t, err)
	assert.Equal(t, "certificate", l.serviceLacks())
	create()
	l.Keys = l.Keys.DropOld()
	assert.Empty(t, l.serviceLacks())
}
