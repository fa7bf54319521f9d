package objects

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestAMissingNamespaceIsBadInput(t *testing.T) {
	for resource, want := range map[string]result.Blame{"namespaces": result.BlameInput, "secrets": result.BlameProvider} {
		err := Failed("applying", Target{Namespace: "team", Name: "team"}, apierrors.NewNotFound(schema.GroupResource{Resource: resource}, "team"))
		if got := result.BlameOf(err); got != want {
			t.Errorf("%v: blamed on %s, want %s", err, got, want)
		}
	}
}
