package env

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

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

func TestTheUsersKindConfigLiesOverSimctls(t *testing.T) {
	load := func(image, text string) (v1alpha4.Cluster, error) {
		path := filepath.Join(t.TempDir(), "kind.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		b, err := newKind(BackendOptions{KindImage: image, KindConfig: path})
		return b.config, err
	}
	const mine = "\ufeffnetworking: {kubeProxyMode: ipvs}\r\nkubeadmConfigPatches: [mine]\r\nnodes: [{image: own}, {role: worker}]\r\n"
	c, err := load("", mine)
	if err != nil {
		t.Fatal(err)
	}
	if !c.Networking.DisableDefaultCNI || c.Networking.KubeProxyMode != "ipvs" || c.Nodes[0].Image != "own" || c.Nodes[1].Image != kindImage ||
		!strings.Contains(c.KubeadmConfigPatches[0], "failCgroupV1: false") || c.KubeadmConfigPatches[1] != "mine" {
		t.Errorf("got %+v", c)
	}
	if c, _ := load("flag", mine); c.Nodes[0].Image != "flag" {
		t.Errorf("--kind-image gave way to %s", c.Nodes[0].Image)
	}
	for text, want := range map[string]string{"name: a\nnode: []": "line 2", "kind: Pod": "is not a Cluster", "": "kind.yaml"} {
		if _, err := load("", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestOnlyCallsToThisMachineAvoidTheProxy(t *testing.T) {
	t.Setenv("NO_PROXY", "mine.invalid")
	settings := httpproxy.Config{HTTPSProxy: "proxy.invalid", NoProxy: strings.TrimPrefix(kindBackend{webhookHost: "given.invalid"}.noProxy(), "NO_PROXY=")}
	for host, direct := range map[string]bool{
		"198.51.100.7": true, "host.docker.internal": true, "host.containers.internal": true, "given.invalid": true, "mine.invalid": true, "registry.invalid": false,
	} {
		if proxy, err := settings.ProxyFunc()(&url.URL{Scheme: "https", Host: host + ":9443"}); err != nil || (proxy == nil) != direct {
			t.Errorf("%s goes through %v (%v)", host, proxy, err)
		}
	}
}

func TestPodmanIsNotTakenForDocker(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for version, want := range map[string]string{"Docker version 28.2.2": "docker", "podman version 4.3.1": "podman", "docker version 5.4.2": "podman"} {
		for name, says := range map[string]string{"docker": version, "podman": "podman version 4.3.1"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+says), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := findEngine(t.Context()); got.name != want {
			t.Errorf("a docker that says %q gives %q and %v", version, got.name, err)
		}
	}
}
