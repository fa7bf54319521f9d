package cloud

import "github.com/capi-sim/simctl/harness/internal/model"

// Plugin is all that simctl knows of one cloud.
type Plugin struct {
	// Name is what a definition's cloud key says.
	Name string
	// NewDriver makes the driver of one environment.
	NewDriver func(*Definition) (Driver, error)
	// Model is what its providers do with failure domains.
	Model model.Model
}

// Models joins the models of clouds.
func Models(clouds []*Plugin) model.Model {
	var all model.Model
	for _, c := range clouds {
		all = append(all, c.Model...)
	}
	return all
}

// None is the plugin of a definition that names no cloud.
var None = &Plugin{NewDriver: func(*Definition) (Driver, error) { return NoCloud{}, nil }}
