// Command simctl is simctl with Compute Engine.
package main

import (
	"github.com/capi-sim/simctl/cli"
	"github.com/capi-sim/simctl/examples/gcp"
)

func main() { cli.Main(gcp.Plugin) }
