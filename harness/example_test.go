package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/capi-sim/simctl/harness"
)

func ExampleLoad() {
	scenarios, err := harness.Load(harness.Selection{Scenarios: []string{"zone-lifecycle"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scenarios[0].Name, scenarios[0].Labels)
	// Output: zone-lifecycle [pr zones capv-supervisor capv]
}

// Run the pull-request suite against the checkout in the working folder.
func ExampleRun() {
	report, err := harness.Run(context.Background(),
		harness.Selection{Suite: "pr", LabelFilter: "capv", Providers: map[string]string{"capv": "."}},
		harness.Options{Output: os.Stdout, Artifacts: "artifacts"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("exit code", report.ExitCode())
}

func ExampleStart() {
	ctx := context.Background()
	env, err := harness.Start(ctx, harness.EnvironmentOptions{Provider: "capv-govmomi"})
	if err != nil {
		log.Fatal(err)
	}
	defer env.Stop()

	if _, err := env.Do(ctx, `[addZones: {names: [a, b]}, addCluster: {name: web, selector: {}}]`); err != nil {
		fmt.Println(err)
		return
	}
	took, err := env.ExpectFailureDomains(ctx, "web", time.Minute, "a", "b")
	fmt.Println(took, err)
}
