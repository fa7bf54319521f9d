package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Checkouts returns the folder of each component that the selection builds from one, in any of its shards.
func (s *Set) Checkouts() map[string]string {
	checkouts := map[string]string{}
	for _, entry := range s.whole {
		d := s.Definitions[entry.Provider]
		for _, name := range d.Managers(false) {
			if own := d.Of(name); own != nil {
				name, checkouts[own.Family] = own.Family, own.Source.Checkout
			}
			if override, ok := s.Overrides[name]; ok {
				checkouts[name] = override.Checkout
			}
		}
	}
	maps.DeleteFunc(checkouts, func(_, dir string) bool { return dir == "" })
	return checkouts
}

// UnderTest returns the component whose checkout is compared with a base: the config's, or else the only one.
func (s *Set) UnderTest() (component string, err error) {
	names := slices.Sorted(maps.Keys(s.Checkouts()))
	switch {
	case s.gate != nil && slices.Contains(names, s.gate.Provider):
		return s.gate.Provider, nil
	case len(names) == 1:
		return names[0], nil
	case len(names) == 0:
		err = errors.New("--base needs a checkout to compare, and nothing that is selected runs one; give --provider NAME=DIR, or run `simctl init`")
	default:
		err = fmt.Errorf("--base compares one checkout, and there are those of %s; name it as the provider in %s", strings.Join(names, " and "), result.ConfigName)
	}
	return "", result.Blamed(result.BlameInput, err)
}
