package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/capi-sim/simctl/harness/internal/outdir"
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
		profile, failed := c.writeProfile(ctx, outdir.Profiles(dir), component.Name())
		if failed == nil {
			profiles = append(profiles, profile)
		}
		err = errors.Join(err, failed)
	}
	return profiles, err
}

func (c *Cache) writeProfile(ctx context.Context, dir outdir.Dir, component string) (string, error) {
	counters, name := filepath.Join(c.countersDir(), component), component+".out"
	// Without counters go writes a profile in which nothing was reached.
	if found, _ := filepath.Glob(filepath.Join(counters, "covcounters.*")); found == nil {
		return "", errors.Join(fmt.Errorf("no manager of %s ran and then ended on SIGTERM, so there is no %s", component, name), dir.Remove(name))
	}
	scratch := filepath.Join(c.Group.Dir, name)
	if _, err := c.goCommand(ctx, c.Group.Dir, nil, "tool", "covdata", "textfmt", "-i="+counters, "-o="+scratch); err != nil {
		return "", err
	}
	profile, err := os.ReadFile(scratch)
	if err != nil {
		return "", err
	}
	return dir.Write(name, profile)
}
