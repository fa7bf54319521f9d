// Command simctl tests the failure domains of Cluster API providers, by running
// their real managers against a real API server and simulated clouds.
package main

import "github.com/capi-sim/simctl/cli"

func main() { cli.Main() }
