package vip

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/mdlayher/packet"
)

const (
	arpProtocol = 0x0806
	arpSize     = 28
)

// An ARP message for IPv4 on Ethernet starts with one of these. Then come the sender's and the target's MAC and address.
var (
	arpRequest = []byte{0, 1, 8, 0, 6, 4, 0, 1}
	arpReply   = []byte{0, 1, 8, 0, 6, 4, 0, 2}
)

// link is the node's interface in the machine network.
type link struct {
	conn *packet.Conn
	mac  net.HardwareAddr
}

func openLink(own netip.Addr) (link, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return link{}, err
	}
	for _, i := range interfaces {
		addresses, _ := i.Addrs() // a pod's link may go meanwhile
		if len(i.HardwareAddr) == 6 && slices.ContainsFunc(addresses, func(a net.Addr) bool {
			prefix, _ := netip.ParsePrefix(a.String())
			return prefix.Addr() == own
		}) {
			conn, err := packet.Listen(&i, packet.Datagram, arpProtocol, nil)
			return link{conn, i.HardwareAddr}, err
		}
	}
	return link{}, fmt.Errorf("no Ethernet interface has the address %s", own)
}

func (l link) close() { _ = l.conn.Close() }

// answer replies to requests for the addresses that are held, until the link fails or is closed.
func (l link) answer(holds func(netip.Addr) bool) error {
	for buffer := make([]byte, 64); ; {
		n, from, err := l.conn.ReadFrom(buffer)
		if err != nil {
			return err
		}
		sender, senderAddress, target := buffer[8:18], buffer[14:18], buffer[24:arpSize]
		// Another node's announcement is no question.
		if n < arpSize || !bytes.HasPrefix(buffer, arpRequest) || bytes.Equal(senderAddress, target) || !holds(netip.AddrFrom4([4]byte(target))) {
			continue
		}
		_, _ = l.conn.WriteTo(slices.Concat(arpReply, l.mac, target, sender), from) // the asker tries again
	}
}

// announce has the neighbours send an address's traffic here.
func (l link) announce(address netip.Addr) error {
	message := slices.Concat(arpRequest, l.mac, address.AsSlice(), make([]byte, 6), address.AsSlice())
	_, err := l.conn.WriteTo(message, &packet.Addr{HardwareAddr: bytes.Repeat([]byte{0xff}, 6)})
	return err
}
