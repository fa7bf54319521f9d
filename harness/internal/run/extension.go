package run

import (
	"context"
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/extension"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// scenarioLabel is on each namespace of a scenario, and holds the name of its own.
const scenarioLabel = "simctl/scenario"

// addExtension starts a server that lasts until the scenario's clusters are gone, since their deletion calls it.
func (x *execution) addExtension(ctx context.Context, step *scenario.AddExtension) error {
	server, err := extension.Start(ctx, extension.Options{Edits: step.Edits, Variables: x.variables(), History: &x.history})
	if err != nil {
		return err
	}
	x.onClose = append(x.onClose, server.Close)
	label, values := scenarioLabel, []string{x.base}
	if len(step.Namespaces) > 0 {
		label, values = "kubernetes.io/metadata.name", nil
		for _, namespace := range step.Namespaces {
			values = append(values, x.namespaceOf(namespace))
		}
	}
	if _, err := x.create(ctx, "", server.Config(x.base+"-"+step.Name, label, values)); err != nil {
		return err
	}
	if x.extensions == nil {
		x.extensions = map[string]*extension.Server{}
	}
	x.extensions[step.Name] = server
	return nil
}

func (x *execution) injectExtensionFault(f *scenario.ExtensionFault) (end func(), err error) {
	server := x.extensions[f.Name]
	if server == nil {
		return nil, result.Blamed(result.BlameInput, fmt.Errorf("there is no extension %q; add it first", f.Name))
	}
	return server.Block(f.Blocks), nil
}
