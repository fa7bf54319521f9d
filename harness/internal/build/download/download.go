// Package download fetches etcd and kube-apiserver from envtest's release archives.
package download

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"
)

// DefaultIndex is the list of archives that envtest itself uses.
const DefaultIndex = "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml"

const (
	maxIndexBytes = 8 << 20
	maxFileBytes  = 1 << 30
	indexTimeout  = 30 * time.Second
	fetchTimeout  = 20 * time.Minute
)

var programs = []string{"etcd", "kube-apiserver"}

// Archive is one release for this platform.
type Archive struct {
	Version string `yaml:"-"`
	URL     string `yaml:"selfLink"`
	// SHA512 is in hexadecimal.
	SHA512 string `yaml:"hash"`
}

// Find returns the index's newest stable archive for this platform in the minor series of a Kubernetes version.
func Find(ctx context.Context, indexURL, version string) (Archive, error) {
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	base, err := url.Parse(indexURL)
	if err != nil {
		return Archive{}, err
	}
	var content strings.Builder
	if err := get(ctx, indexURL, &content, maxIndexBytes); err != nil {
		return Archive{}, err
	}
	var index struct {
		Releases map[string]map[string]Archive `yaml:"releases"`
	}
	if err := yaml.Unmarshal([]byte(content.String()), &index); err != nil {
		return Archive{}, fmt.Errorf("%s is not an index of envtest releases: %w", base.Redacted(), err)
	}
	var best Archive
	for release, archives := range index.Releases {
		archive, ok := archives[fmt.Sprintf("envtest-%s-%s-%s.tar.gz", release, runtime.GOOS, runtime.GOARCH)]
		if ok && semver.MajorMinor(release) == semver.MajorMinor(version) && semver.Prerelease(release) == "" && semver.Compare(release, best.Version) > 0 {
			best, best.Version = archive, release
		}
	}
	if best.Version == "" {
		return Archive{}, fmt.Errorf("%s lists no archive of Kubernetes %s for %s/%s", base.Redacted(), semver.MajorMinor(version), runtime.GOOS, runtime.GOARCH)
	}
	link, err := base.Parse(best.URL)
	if err != nil {
		return Archive{}, fmt.Errorf("%s has a bad link for %s: %w", base.Redacted(), best.Version, err)
	}
	best.URL = link.String()
	return best, nil
}

// Unpack puts etcd and kube-apiserver into dir, and reads nothing of the archive
// until its checksum is verified. After an error, dir may hold part of them.
func (a Archive) Unpack(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	file, err := os.CreateTemp(dir, "archive-*")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	sum := sha512.New()
	if err := get(ctx, a.URL, io.MultiWriter(file, sum), maxFileBytes); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); !strings.EqualFold(got, a.SHA512) {
		return fmt.Errorf("the archive of %s fails its checksum: its SHA-512 is %s and the index says %q", a.Version, got, a.SHA512)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := extract(file, dir); err != nil {
		return fmt.Errorf("unpack the archive of %s: %w", a.Version, err)
	}
	return nil
}

func get(ctx context.Context, address string, to io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: %s", request.URL.Redacted(), response.Status)
	}
	if err := copyUpTo(to, response.Body, limit); err != nil {
		return fmt.Errorf("get %s: %w", request.URL.Redacted(), err)
	}
	return nil
}

func copyUpTo(to io.Writer, from io.Reader, limit int64) error {
	n, err := io.Copy(to, io.LimitReader(from, limit+1))
	if n > limit {
		return fmt.Errorf("larger than %d MiB", limit>>20)
	}
	return err
}

// extract takes only the programs, by their base names, so no path in the archive is ever used.
func extract(archive io.Reader, dir string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	entries, missing := tar.NewReader(unzipped), slices.Clone(programs)
	for len(missing) > 0 {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("it has no %s", strings.Join(missing, " or "))
		} else if err != nil {
			return err
		}
		i := slices.Index(missing, path.Base(header.Name))
		if i < 0 || header.Typeflag != tar.TypeReg {
			continue
		}
		file, err := os.OpenFile(filepath.Join(dir, missing[i]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return err
		}
		if err := errors.Join(copyUpTo(file, entries, maxFileBytes), file.Close()); err != nil {
			return err
		}
		missing = slices.Delete(missing, i, i+1)
	}
	return nil
}
