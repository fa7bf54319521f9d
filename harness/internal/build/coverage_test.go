package build

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAProfileNeitherReplacesNorRemovesTheUsersFile(t *testing.T) {
	c, dir := cacheWithGo(t, `for arg; do :; done; echo "mode: set" >"${arg#-o=}"`), t.TempDir()
	counters, mine, ours := filepath.Join(c.countersDir(), "capv", "covcounters.1"), filepath.Join(dir, "capv.out"), filepath.Join(dir, "capv.simctl.out")
	if err := errors.Join(os.MkdirAll(filepath.Dir(counters), 0o700), os.WriteFile(counters, nil, 0o600), os.WriteFile(mine, []byte("mine"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if profiles, err := c.WriteProfiles(t.Context(), dir); err != nil || !slices.Equal(profiles, []string{ours}) {
			t.Errorf("got %q, %v", profiles, err)
		}
	}
	if err := os.Remove(counters); err != nil {
		t.Fatal(err)
	}
	if _, err := c.WriteProfiles(t.Context(), dir); err == nil || exists(ours) {
		t.Errorf("with no counters, got %v, and the last run's profile exists: %t", err, exists(ours))
	}
	if text, _ := os.ReadFile(mine); string(text) != "mine" {
		t.Errorf("the user's file holds %q", text)
	}
}
