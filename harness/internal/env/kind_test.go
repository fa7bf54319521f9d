package env

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/env/process"
)

func TestKindRunsThePinnedMinorVersion(t *testing.T) {
	pin, _ := fixtures.FS.ReadFile("pins/kubernetes.mod")
	minor := regexp.MustCompile(`k8s.io/kubernetes (v\d+\.\d+\.)`).FindSubmatch(pin)[1]
	if !strings.Contains(kindImage, ":"+string(minor)) {
		t.Errorf("%s is not of %sx; take the image from the notes of the pinned kind's release", kindImage, minor)
	}
}

func TestTheWebhookAddressIsOneThatTheNodeReaches(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.ParseIP("127.0.0.1")}, &net.IPNet{IP: net.ParseIP("198.51.100.7")}}
	for name, c := range map[string]struct{ reaches, stranger, want string }{
		"as root":                    {reaches: "192.0.2.1 198.51.100.7", want: "192.0.2.1"},
		"rootless":                   {reaches: "198.51.100.7", want: "198.51.100.7"},
		"in a VM, as beside WSL2":    {reaches: "host.docker.internal", want: "host.docker.internal"},
		"another has the port there": {reaches: "host.containers.internal", stranger: "192.0.2.1", want: "host.containers.internal"},
		"behind a firewall":          {reaches: "127.0.0.1"},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		// The engine is played here, and every call that gets through goes to the listener.
		run := func(_ context.Context, _ string, args ...string) ([]byte, error) {
			if args[0] == "network" {
				return []byte("2001:db8::1 192.0.2.1 \n"), nil
			}
			host, port, _ := net.SplitHostPort(strings.TrimPrefix(args[len(args)-1], "http://"))
			if host == c.stranger {
				return []byte("hello"), nil
			} else if !strings.Contains(c.reaches, host) {
				return nil, &process.Error{Output: "curl: (7) refused\n", Err: errors.New("exit status 7")}
			}
			response, err := http.Get("http://127.0.0.1:" + port)
			if err != nil {
				return nil, err
			}
			defer func() { _ = response.Body.Close() }()
			return io.ReadAll(response.Body)
		}
		got, err := engines[0].hostAddress(t.Context(), run, "node", listener, own)
		if got != c.want || got == "" && (err == nil || !strings.Contains(err.Error(), "198.51.100.7: curl: (7) refused")) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}
