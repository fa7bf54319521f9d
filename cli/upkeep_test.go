package cli

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness"
)

// expectRun runs a command line, and checks its exit code and that its output holds some text.
func expectRun(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	var out strings.Builder
	if got := execute(t.Context(), args, strings.NewReader(""), &out, &out); got != code || !strings.Contains(out.String(), text) {
		t.Errorf("%q: want exit %d and %q, got exit %d and:\n%s", args, code, text, got, &out)
	}
}

// serveEnvtest serves a release of the pinned Kubernetes whose programs only print a version, and returns the index's URL.
func serveEnvtest(t *testing.T) string {
	t.Helper()
	const script = "#!/bin/sh\necho 9.8.7\n"
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range []string{"etcd", "kube-apiserver"} {
		_ = files.WriteHeader(&tar.Header{Name: "envtest/" + name, Size: int64(len(script))})
		_, _ = files.Write([]byte(script))
	}
	pin, err := fixtures.FS.ReadFile("pins/kubernetes.mod")
	if err := errors.Join(err, files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	version := regexp.MustCompile(`k8s.io/kubernetes (v\S+)`).FindSubmatch(pin)[1]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/archive" {
			_, _ = w.Write(archive.Bytes())
			return
		}
		_, _ = fmt.Fprintf(w, "releases: {%s: {envtest-%[1]s-%s-%s.tar.gz: {hash: %x, selfLink: /archive}}}", version, runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive.Bytes()))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestADownloadIsUsedListedAndCleared(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	t.Setenv("SIMCTL_CACHE", cache)
	t.Setenv("KUBEBUILDER_ASSETS", "")
	expectRun(t, 0, "0.0 MiB removed", "cache", "clear")
	expectRun(t, 2, "needs --download", "setup", "etcd", "--index-url", "x")
	expectRun(t, 2, "must be an https", "setup", "etcd", "--download", "--index-url", "x")
	expectRun(t, 0, "v9.8.7 (assets)", "setup", "etcd", "kube-apiserver", "--download", "--index-url", serveEnvtest(t))
	expectRun(t, 0, "9.8.7 and 9.8.7", "doctor")
	expectRun(t, 0, "assets", "cache")
	expectRun(t, 2, `did you mean "assets"`, "cache", "clear", "asset")

	runner, err := harness.NewRunner(harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	expectRun(t, 3, "is in use", "cache", "clear")
	if err := runner.Close(); err != nil {
		t.Fatal(err)
	}
	expectRun(t, 0, "assets", "cache", "clear")
	if _, err := os.Stat(filepath.Join(cache, "assets")); err == nil {
		t.Error("the download is still there")
	}
	t.Setenv("KUBEBUILDER_ASSETS", cache)
	expectRun(t, 3, "correct KUBEBUILDER_ASSETS", "doctor")
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"run scenario zone-l": "zone-lifecycle\t", "run zone-l": "zone-lifecycle\t", "show zone-l": "zone-lifecycle\t",
		"run suite pe": "periodic\n", "up --env capv-g": "capv-govmomi\n", "run suite pr --provider capi": "capi=\ncapibm=\n",
		"list --label-filter capv-s": "capv-supervisor\n", "setup et": "etcd\n",
	} {
		expectRun(t, 0, want, append([]string{"__complete"}, strings.Fields(line)...)...)
	}
}
