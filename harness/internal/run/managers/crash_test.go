package managers

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestACrashPointIsNotMetByAnEarlierWrite(t *testing.T) {
	set, write := CrashPoint{Write: "patch zones", since: time.Now()}, result.CrashPoint{Write: "patch zones metadata.finalizers"}
	if set.matches(write, set.since.Add(-time.Millisecond)) || !set.matches(write, set.since.Add(time.Millisecond)) {
		t.Error("only a write that is sent once the point is set may meet it")
	}
}
