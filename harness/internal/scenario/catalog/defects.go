package catalog

// defects holds the ID of the known defect that each built-in scenario shows, if a model recognises that defect in
// other scenarios too. A test holds it to docs/known-bugs.md.
var defects = map[string]string{
	"capibm-ownership-lost":           "ownership-lost-in-crash",
	"capibm-subnet-cidr":              "subnet-cidr-ignored",
	"capibm-subnet-of-other-vpc":      "subnet-adopted-across-vpcs",
	"capibm-vpc-network-not-deleted":  "vpc-network-not-deleted",
	"capv-availability-zone-added":    "availability-zones-not-watched",
	"capv-selector-removed":           "selector-removal-keeps-domains",
	"capv-stale-condition":            "stale-failure-domains-condition",
	"capv-stretched-storage":          "storage-of-other-site",
	"capv-unpause":                    "unpause-not-watched",
	"capv-zone-released-early":        "zone-released-early",
	"capx-cluster-stuck-after-crash":  "cluster-stuck-after-crash",
	"capx-failure-domain-after-error": "prism-error-not-retried",
	"capx-finalizer-added-again":      "finalizer-added-again",
	"capx-machine-stuck-after-crash":  "machine-stuck-after-crash",
}

// scenarioOf returns the scenario that shows the defect of an ID, or "".
func scenarioOf(defect string) string {
	for name, id := range defects {
		if id == defect {
			return name
		}
	}
	return ""
}
