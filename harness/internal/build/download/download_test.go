package download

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
	"runtime"
	"strings"
	"testing"
)

// pack makes an archive in which each file holds its own name.
func pack(t *testing.T, names ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range names {
		err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))})
		if _, writeErr := archive.Write([]byte(name)); err != nil || writeErr != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// serve lists one archive for several releases, hands out another, and returns the index's URL.
func serve(t *testing.T, listed, served []byte) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		index := "releases:\n  v1.35.12: {envtest-v1.35.12-plan9-mips.tar.gz: {}}\n"
		for _, release := range []string{"v1.35.2", "v1.35.10", "v1.35.11-rc.1", "v1.36.0"} {
			index += fmt.Sprintf("  %s:\n    envtest-%[1]s-%s-%s.tar.gz: {hash: %x, selfLink: %[1]s.tgz}\n", release, runtime.GOOS, runtime.GOARCH, sha512.Sum512(listed))
		}
		_, _ = w.Write([]byte(index))
	})
	mux.HandleFunc("/v1.35.10.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(served) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/index.yaml"
}

func fetch(t *testing.T, index, version string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	archive, err := Find(t.Context(), index, version)
	if err != nil {
		return dir, err
	}
	return dir, archive.Unpack(t.Context(), dir)
}

func TestTheNewestStableReleaseOfTheSeriesIsUnpacked(t *testing.T) {
	archive := pack(t, "envtest/kubectl", "envtest/etcd", "../kube-apiserver")
	dir, err := fetch(t, serve(t, archive, archive), "v1.35.4")
	if err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
	if content, err := os.ReadFile(filepath.Join(dir, "kube-apiserver")); string(content) != "../kube-apiserver" {
		t.Errorf("kube-apiserver holds %q, %v", content, err)
	}
}

func TestAnArchiveThatFailsItsChecksumLeavesNothing(t *testing.T) {
	dir, err := fetch(t, serve(t, pack(t, "etcd", "kube-apiserver"), pack(t, "a/etcd", "a/kube-apiserver")), "v1.35.4")
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "fails its checksum") || len(entries) > 0 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	archive := pack(t, "etcd")
	index := serve(t, archive, archive)
	for _, test := range []struct{ index, version, want string }{
		{index, "v1.35.4", "it has no kube-apiserver"},
		{index, "v1.36.0", "v1.36.0.tgz: 404"},
		{index, "v1.20.0", "lists no archive of Kubernetes v1.20"},
		{index + "x", "v1.35.4", "404"},
		{strings.Replace(index, "index.yaml", "v1.35.10.tgz", 1), "v1.35.4", "is not an index"},
	} {
		if _, err := fetch(t, test.index, test.version); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
