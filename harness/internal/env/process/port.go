package process

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strconv"

	"github.com/capi-sim/simctl/internal/loopback"
)

// Ports for children come from below the range that Linux and macOS give to
// outgoing connections, so nothing takes one by chance before the child binds it.
const (
	firstPort = 20000
	portCount = 10000
)

// Port is a TCP port kept free for a child to bind.
type Port struct {
	Number int
	// lock is the UDP port of the same number. Every simctl takes it first, and
	// the kernel frees it however simctl ends.
	lock io.Closer
}

// ReservePort finds a free port that no other simctl will choose until it is released.
func ReservePort() (*Port, error) {
	start := rand.IntN(portCount)
	for i := range portCount {
		port := &Port{Number: firstPort + (start+i)%portCount}
		lock, err := net.ListenPacket("udp4", port.Address())
		if err != nil {
			continue
		}
		if listener, err := net.Listen("tcp4", port.Address()); err == nil {
			port.lock = lock
			loopback.Claim(port.Number)
			return port, listener.Close()
		}
		_ = lock.Close()
	}
	return nil, errors.New("no free port on 127.0.0.1")
}

func (p *Port) String() string { return strconv.Itoa(p.Number) }

// Address is the port on loopback.
func (p *Port) Address() string { return "127.0.0.1:" + p.String() }

// Release lets the port be chosen again.
func (p *Port) Release() { _ = p.lock.Close() }
