package vcenter

import (
	"context"
	"crypto/tls"
	"net"
	"sync"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/capi-sim/simctl/internal/loopback"
	"github.com/capi-sim/simctl/internal/pki"
)

// usedAddresses holds every address that this process has served. Objects that name a closed
// vCenter can outlive it, and must not come to name a later one.
var usedAddresses sync.Map

// freshAddressAttempts bounds the search for an unused address, for when nearly all have been used.
const freshAddressAttempts = 100

// listen opens a TLS listener on loopback, and returns it with its certificate's thumbprint.
func listen(ctx context.Context) (net.Listener, string, error) {
	config, err := pki.Pair{}.ServerConfig("127.0.0.1")
	if err != nil {
		return nil, "", err
	}
	for attempt := 1; ; attempt++ {
		listener, err := loopback.Listen(ctx)
		if err != nil {
			return nil, "", err
		}
		if _, used := usedAddresses.LoadOrStore(listener.Addr().String(), true); !used || attempt == freshAddressAttempts {
			return tls.NewListener(listener, config), soap.ThumbprintSHA1(config.Certificates[0].Leaf), nil
		}
		_ = listener.Close()
	}
}
