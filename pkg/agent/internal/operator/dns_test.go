package operator

import (
	"net"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALostQueryIsSentAgain(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer socket.Close()
	var seen atomic.Int32
	go func() {
		_ = dns.ActivateAndServe(nil, socket, dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
			if question.Question[0].Name == "known." && seen.Add(1) > 1 {
				_ = w.WriteMsg(new(dns.Msg).SetReply(question))
			}
		}))
	}()
	server := socket.LocalAddr().(*net.UDPAddr).AddrPort()
	assert.NotNil(t, query(t.Context(), "known.", server))
	assert.Nil(t, query(t.Context(), "ignored.", server))
}
