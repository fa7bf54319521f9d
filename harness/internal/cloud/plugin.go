package cloud

// Plugin is all that simctl knows of one cloud.
type Plugin struct {
	// Name is what a definition's cloud key says.
	Name string
	// NewDriver makes the driver of one environment.
	NewDriver func(*Definition) (Driver, error)
}

// None is the plugin of a definition that names no cloud.
var None = &Plugin{NewDriver: func(*Definition) (Driver, error) { return NoCloud{}, nil }}
