package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"text/tabwriter"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/doctor"
	"github.com/capi-sim/simctl/harness/internal/build/download"
)

// Doctor writes whether this machine can build and run environments, and returns an error if it cannot.
func Doctor(ctx context.Context, output io.Writer) error {
	var problem error
	table := tabwriter.NewWriter(output, 0, 0, 2, ' ', 0)
	for _, f := range doctor.Run(ctx) {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", f.Level, f.Check, f.Detail)
		if f.Level == doctor.Problem {
			problem = errors.New("runs will fail until each problem above is fixed")
		}
	}
	return errors.Join(problem, table.Flush())
}

// CacheDir returns the folder that holds built components: $SIMCTL_CACHE, or simctl in the user's cache folder.
func CacheDir() (string, error) { return build.DefaultDir() }

// ListCache writes what the cache holds.
func ListCache(output io.Writer) error {
	dir, err := CacheDir()
	if err != nil {
		return err
	}
	entries, err := (&build.Cache{Dir: dir}).Entries()
	if err != nil {
		return err
	}
	return writeEntries(output, entries, "in "+dir)
}

// ClearCache removes the entries that ListCache shows by these names, or all of
// them. It fails, and removes nothing, while any run or environment uses the cache.
func ClearCache(names []string, output io.Writer) error {
	dir, err := CacheDir()
	if err != nil {
		return err
	}
	entries, err := (&build.Cache{Dir: dir}).Clear(names...)
	if err != nil {
		return err
	}
	return writeEntries(output, entries, "removed from "+dir)
}

func writeEntries(output io.Writer, entries []build.Entry, where string) error {
	const mib = 1 << 20
	var total int64
	table := tabwriter.NewWriter(output, 0, 0, 2, ' ', 0)
	for _, entry := range entries {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%7.1f MiB\n", entry.Name, entry.Version, float64(entry.Bytes)/mib)
		total += entry.Bytes
	}
	_, _ = fmt.Fprintf(table, "%.1f MiB %s\n", float64(total)/mib, where)
	return table.Flush()
}

// Download puts envtest's etcd and kube-apiserver into the cache, so that they
// need not be built. indexURL lists the archives; empty means envtest's own index.
func Download(ctx context.Context, indexURL string, output io.Writer) error {
	indexURL = cmp.Or(indexURL, download.DefaultIndex)
	if u, err := url.Parse(indexURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return badInput(errors.New("--index-url must be an https or http URL, such as " + download.DefaultIndex))
	}
	dir, err := CacheDir()
	if err != nil {
		return err
	}
	cache := &build.Cache{Dir: dir, Notice: printer(output)}
	release, err := cache.MarkInUse(ctx)
	if err != nil {
		return err
	}
	defer release()
	return cache.Download(ctx, indexURL)
}
