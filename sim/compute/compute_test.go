package compute

import (
	"slices"
	"testing"
)

func TestZonesAreASet(t *testing.T) {
	if got := ZonesOf("b", "", "a, c", "b", "").List(); !slices.Equal(got, []string{"a, c", "b"}) {
		t.Errorf("got %q", got)
	}
	if got := ZonesOf("", ""); got != "" || got.List() != nil {
		t.Errorf("no names gave %q", got)
	}
}
