package env

import (
	"slices"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/build"
)

func TestOnlyWhatIsAskedForDiffersFromTheShippedArguments(t *testing.T) {
	shipped := []string{"--leader-elect", "--v=4", "--feature-gates=A=false,B=true", "--sync-period=10m"}
	spec := ManagerSpec{
		Manager: &build.Manager{Config: &build.Config{Args: shipped}, Gates: []string{"A", "B", "C"}, Flags: []string{"leader-elect"}},
		Gates:   map[string]bool{"A": true, "B": true, "C": false, "OfAnotherManager": true},
		Flags:   []string{"--v=2"},
	}
	args := spec.args()
	if want := []string{"--leader-elect=false", "--v=2", "--feature-gates=A=true,B=true,C=false", "--sync-period=10m"}; !slices.Equal(args, want) {
		t.Errorf("got %v", args)
	}
	want := []string{"m: --leader-elect=false", "m: --v=2", "m: feature gate A=true", "m: feature gate C=false"}
	if got := differences("m", shipped, args); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
