package environment

import (
	"errors"
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/document"
)

// NewBackend checks the user's choice of control plane. It returns nil for envtest, whose programs must be built first.
func NewBackend(name, kubeconfig, webhookHost string) (Backend, error) {
	if (name == "existing") != (kubeconfig != "") {
		return nil, errors.New("--backend existing and --kubeconfig go together")
	}
	switch name {
	case "", "envtest":
		if webhookHost != "" {
			return nil, errors.New("--webhook-host is for --backend kind or existing")
		}
		return nil, nil //nolint:nilnil // As documented.
	}
	return nil, fmt.Errorf("unknown backend %q; %s", name, document.Suggest(name, []string{"envtest", "kind", "existing"}))
}
