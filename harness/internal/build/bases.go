package build

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// basesDir holds what --base keeps: a folder for each checkout, and the runs of scenarios on its bases.
const basesDir = "bases"

// BaseFolder returns the folder in which a checkout's bases are unpacked, which is the caller's alone until unlock.
func (c *Cache) BaseFolder(ctx context.Context, checkout string) (dir string, unlock func(), err error) {
	dir = filepath.Join(c.Dir, basesDir, Digest(checkout))
	unlock, err = c.lock(ctx, dir)
	_ = os.Chtimes(dir, time.Now(), time.Now())
	return dir, unlock, err
}

func (c *Cache) baseRunPath(digest string) string {
	return filepath.Join(c.Dir, basesDir, digest+".json")
}

// BaseRun returns what SaveBaseRuns kept under a digest, or nil.
func (c *Cache) BaseRun(digest string) []byte {
	_ = os.Chtimes(c.baseRunPath(digest), time.Now(), time.Now())
	data, _ := os.ReadFile(c.baseRunPath(digest))
	return data
}

// SaveBaseRuns keeps each run under its digest, and removes what has long been unused.
func (c *Cache) SaveBaseRuns(ctx context.Context, runs map[string][]byte) error {
	for _, path := range ownEntries(filepath.Join(c.Dir, basesDir)) {
		if info, err := os.Lstat(path); err == nil && filepath.Ext(path) != ".lock" && time.Since(info.ModTime()) > stateLifetime && removeWhole(path) == nil {
			_ = os.Remove(path + ".lock")
		}
	}
	for digest, data := range runs {
		// One that is there could not be read, or it would not have been run again.
		err := c.replace(ctx, c.baseRunPath(digest), func(string) bool { return false }, func(scratch string) error { return os.WriteFile(scratch, data, 0o600) })
		if err != nil {
			return err
		}
	}
	return nil
}
