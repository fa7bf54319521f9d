// Package build turns a pin, a release or a checkout into a cached
// executable and its manifests.
package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/capi-sim/simctl/harness/internal/env/process"
)

// Cache holds what has been built. Any number of processes may use one folder at once.
type Cache struct {
	Dir string
	// Bundle, if set, is looked in first.
	Bundle string
	// Group runs the go command.
	Group *process.Group
	// Notice takes lines of progress, from many goroutines.
	Notice func(string)

	firstBuild sync.Once
	semaphores semaphores
	// used maps the name in a bundle of all that has been asked for to its path.
	used sync.Map
	// agents maps the folder of an agent's source to its agentFlags.
	agents sync.Map
}

// DefaultDir returns $SIMCTL_CACHE, or simctl in the user's cache folder.
func DefaultDir() (string, error) {
	if dir := os.Getenv("SIMCTL_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set SIMCTL_CACHE", err)
	}
	return filepath.Join(dir, "simctl"), nil
}

// Digest returns a short hash of some texts, to name a cache entry by.
func Digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))[:16]
}

// Ensure makes the file or folder at path, unless it exists. create is given a
// scratch path beside it, which is renamed into place only once it is whole.
func (c *Cache) Ensure(ctx context.Context, path string, create func(scratch string) error) error {
	if exists(path) {
		return nil
	}
	return c.replace(ctx, path, exists, create)
}

// replace is Ensure for an entry that was found missing or damaged. sound tells whether another run has since made it.
func (c *Cache) replace(ctx context.Context, path string, sound func(string) bool, create func(scratch string) error) error {
	unlock, err := c.lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	if sound(path) {
		return nil
	}
	scratch := path + ".partial"
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	if err := create(scratch); err != nil {
		_ = os.RemoveAll(scratch)
		return err
	}
	return os.Rename(scratch, path)
}

// remember returns the contents of the file at path, computing them the first time.
func (c *Cache) remember(ctx context.Context, path string, compute func() ([]byte, error)) ([]byte, error) {
	err := c.Ensure(ctx, path, func(scratch string) error {
		data, err := compute()
		if err != nil {
			return err
		}
		return os.WriteFile(scratch, data, 0o600)
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// stateLifetime is how long saved state is kept unused. Each edit to a checkout's config makes another.
const stateLifetime = 14 * 24 * time.Hour

// State is Ensure for a folder of saved etcd data, whose path it returns. Making one removes those that have long been unused.
func (c *Cache) State(ctx context.Context, digest string, create func(scratch string) error) (string, error) {
	state := filepath.Join(c.Dir, "states", digest)
	_ = os.Chtimes(state, time.Now(), time.Now())
	return state, c.Ensure(ctx, state, func(scratch string) error {
		for _, path := range ownEntries(filepath.Dir(state)) {
			if info, err := os.Lstat(path); err == nil && info.IsDir() && time.Since(info.ModTime()) > stateLifetime {
				_ = removeWhole(path)
			}
		}
		return create(scratch)
	})
}

const lockPoll = 50 * time.Millisecond

// lock excludes other goroutines and processes from an entry. The kernel releases it if this one is killed.
func (c *Cache) lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("%w; set SIMCTL_CACHE to a folder that can be written", err)
	}
	leave, err := c.semaphores.enter(ctx, path, 1)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	defer time.AfterFunc(2*time.Second, func() { c.Notice("waiting for " + filepath.Base(path) + ", which another run is preparing") }).Stop()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		leave()
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("locking %s: %w", lock, err))
	}
	return func() { _ = lock.Close(); leave() }, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
