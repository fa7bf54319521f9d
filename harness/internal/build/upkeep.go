package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Entry is a part of the cache that can be cleared on its own.
type Entry struct {
	// Name is a component's, or "assets", "states", "bases" or "metadata".
	Name string
	// Version is a component's, or "checkout".
	Version string
	Bytes   int64
	// Damaged says, of each of its programs that cannot run, where it is and why.
	Damaged []string

	paths []string
}

// Only what matches these and has a lock file beside it is listed and removed, since $SIMCTL_CACHE may name a folder that holds other things.
var (
	componentEntry = regexp.MustCompile(`^(.+?)-(checkout|v\d.*|[^-]+)-[0-9a-f]{16}$`)
	digestEntry    = regexp.MustCompile(`^[0-9a-f]{16}(\.json)?(\.lock|\.partial)?$`)
	otherEntries   = []struct{ name, dir string }{{"states", "states"}, {"bases", basesDir}, {"metadata", "agents"}, {"metadata", "crds"}, {"metadata", "modules"}, {"metadata", "versions"}}
)

// Entries lists what the cache holds.
func (c *Cache) Entries() ([]Entry, error) {
	if _, err := os.ReadDir(c.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	add := func(name, version, path string) {
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name && e.Version == version })
		if i < 0 {
			i, entries = len(entries), append(entries, Entry{Name: name, Version: version})
		}
		entries[i].paths = append(entries[i].paths, path)
		entries[i].Bytes += size(path)
		entries[i].Damaged = append(entries[i].Damaged, damagedPrograms(path)...)
	}
	files, _ := os.ReadDir(filepath.Join(c.Dir, "components"))
	for _, file := range files {
		path := filepath.Join(c.Dir, "components", file.Name())
		if m := componentEntry.FindStringSubmatch(file.Name()); m != nil && slices.ContainsFunc(append(below(path, "*.lock"), below(path, "*/*.lock")...), made) {
			add(m[1], m[2], path)
		}
	}
	for _, suffix := range []string{"", ".partial", ".lock"} {
		if path := c.AssetsDir() + suffix; exists(path) && made(path) {
			add("assets", "", path)
		}
	}
	for _, other := range otherEntries {
		for _, path := range ownEntries(filepath.Join(c.Dir, other.dir)) {
			add(other.name, "", path)
		}
	}
	return entries, nil
}

// made reports whether a path is an entry that Ensure made, its scratch or its lock. Ensure always leaves the lock, which is empty.
func made(path string) bool {
	info, err := os.Lstat(strings.TrimSuffix(strings.TrimSuffix(path, ".partial"), ".lock") + ".lock")
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// ownEntries returns what simctl made in a folder whose entries are named by digests.
func ownEntries(dir string) []string {
	return slices.DeleteFunc(below(dir, "*"), func(path string) bool { return !digestEntry.MatchString(filepath.Base(path)) || !made(path) })
}

// below is filepath.Glob for a folder whose own name is no pattern.
func below(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i := range paths {
		paths[i] = filepath.Join(dir, paths[i])
	}
	return paths
}

// damagedPrograms checks the programs of a component, which are in folders named by digests. A build in progress is not damage.
func damagedPrograms(component string) (damaged []string) {
	for _, path := range below(component, "*/*") {
		if filepath.Ext(path) != "" || !made(path) || exists(path+".unfinished") {
			continue
		}
		if err := checkExecutable(path); err != nil {
			damaged = append(damaged, path+": "+err.Error())
		}
	}
	return damaged
}

// size skips what it cannot read, since a run may be changing the folder.
func size(path string) (bytes int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

// useLock is locked in common by all who use the cache, and alone by Clear. It is never removed.
func (c *Cache) useLock() *flock.Flock { return flock.New(filepath.Join(c.Dir, "in-use.lock")) }

// MarkInUse keeps Clear from removing anything until release is called or the process ends.
func (c *Cache) MarkInUse(ctx context.Context) (release func(), err error) {
	_ = os.MkdirAll(c.Dir, 0o700)
	lock := c.useLock()
	// A cache that cannot be locked can still be read, and cannot be cleared.
	if held, _ := lock.TryRLockContext(ctx, lockPoll); !held {
		err = context.Cause(ctx)
	}
	return func() { _ = lock.Close() }, err
}

// Clear removes the entries with the given names, or all of them, and returns
// them. It removes nothing while the cache is in use.
func (c *Cache) Clear(names ...string) ([]Entry, error) {
	lock := c.useLock()
	defer func() { _ = lock.Close() }()
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, fmt.Errorf("%s is in use; wait for other runs to end, and end a kept environment with simctl down", c.Dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, err := c.Entries()
	if err != nil {
		return nil, err
	}
	var present []string
	for _, entry := range entries {
		present = append(present, entry.Name)
	}
	for _, name := range names {
		if !slices.Contains(present, name) {
			return nil, result.Blamed(result.BlameInput, fmt.Errorf("the cache holds nothing named %q; %s", name, yamlfile.Suggest(name, present)))
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return len(names) > 0 && !slices.Contains(names, e.Name) })
	for _, entry := range entries {
		for _, path := range entry.paths {
			if err := removeWhole(path); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// removeWhole first renames a folder to its scratch name, so that an interrupted removal leaves nothing that looks usable.
func removeWhole(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() && !strings.HasSuffix(path, ".partial") && filepath.Base(filepath.Dir(path)) != "components" {
		scratch := path + ".partial"
		if err := errors.Join(os.RemoveAll(scratch), os.Rename(path, scratch)); err != nil {
			return err
		}
		path = scratch
	}
	return os.RemoveAll(path)
}
