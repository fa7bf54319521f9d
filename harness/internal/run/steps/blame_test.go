package steps

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestAMissingNamespaceIsBadInput(t *testing.T) {
	for resource, want := range map[string]result.Blame{"namespaces": result.BlameInput, "secrets": result.BlameProvider} {
		err := blameWrite("applying", target{namespace: "team", name: "team"}, apierrors.NewNotFound(schema.GroupResource{Resource: resource}, "team"))
		if got := result.BlameOf(err); got != want {
			t.Errorf("%v: blamed on %s, want %s", err, got, want)
		}
	}
}

func TestAnUnknownVariableIsBadInput(t *testing.T) {
	for _, choice := range []check.Choice{{Scope: history.Scope{Name: "${NAMESPCE}-a"}}, {Labels: map[string]string{"a": "${X}"}}} {
		if err := substituted(choice); err == nil || result.BlameOf(err) != result.BlameInput {
			t.Errorf("%+v: got %v", choice, err)
		}
	}
	if err := substituted(check.Choice{Scope: history.Scope{Name: "web"}}); err != nil {
		t.Error(err)
	}
}
