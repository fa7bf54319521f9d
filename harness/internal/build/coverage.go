package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// coverFlags instrument a source's own packages, so that its dependencies need not be compiled again.
func coverFlags(s *Source) []string {
	if s.Provenance == Pinned {
		// Its module is a dependency of the pin, which go would leave alone.
		return []string{"-cover", "-coverpkg=" + s.Module + "/..."}
	}
	return []string{"-cover"}
}

func (c *Cache) countersDir() string { return filepath.Join(c.Group.Dir, "counters") }

// WriteProfiles merges the counters of each component's managers, which must have
// ended, into dir/COMPONENT.out. It returns the files that it wrote.
func (c *Cache) WriteProfiles(ctx context.Context, dir string) (profiles []string, err error) {
	components, _ := os.ReadDir(c.countersDir())
	for _, component := range components {
		counters, profile := filepath.Join(c.countersDir(), component.Name()), filepath.Join(dir, component.Name()+".out")
		// Without counters go writes a profile in which nothing was reached.
		if found, _ := filepath.Glob(filepath.Join(counters, "covcounters.*")); found == nil {
			_ = os.Remove(profile)
			err = errors.Join(err, fmt.Errorf("no manager of %s ran and then ended on SIGTERM, so there is no %s", component.Name(), profile))
		} else if _, failed := c.goCommand(ctx, c.Group.Dir, nil, "tool", "covdata", "textfmt", "-i="+counters, "-o="+profile); failed != nil {
			err = errors.Join(err, failed)
		} else {
			profiles = append(profiles, profile)
		}
	}
	return profiles, err
}
