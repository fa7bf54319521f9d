package explore

// property is something that can be set on a zone or a cluster.
type property string

const (
	site                 property = "site"
	broken               property = "broken"
	dangling             property = "dangling"
	workersOnly          property = "workers-only"
	otherServer          property = "other-server"
	selector             property = "selector"
	zoneList             property = "zones"
	paused               property = "paused"
	pausedInfrastructure property = "paused-infrastructure"
)

const on = "on"

// values are what each property can be set to, besides its default. Repeats are likelier.
var values = map[property][]string{
	site:     {"east", "west"},
	selector: {"all", "all", "all", "east", "not-east", "labelled"},
	zoneList: {"1", "12", "123", "23", "1234"},
}

type fault string

const (
	noFault      fault = ""
	outage       fault = "outage"
	lostSessions fault = "lost-sessions"
	prismErrors  fault = "prism-errors"
	killProvider fault = "kill-provider"
	killCore     fault = "kill-core"
	dropEvents   fault = "drop-events"
	breakWatches fault = "break-watches"
	failWrites   fault = "fail-writes"
)

// managerFaults cost an environment each, so few sequences have one.
var managerFaults = []fault{killProvider, killCore, dropEvents, breakWatches, failWrites}

// mode is what can be done to one provider.
type mode struct {
	provider, manager            string
	zoneKind, infrastructureKind string
	// sharedZones is true if zones are cluster-scoped. gated is true if NamespaceScopedZones applies.
	sharedZones, gated bool
	// initial properties can be given to a new target, and editable ones changed later.
	initial, editable map[class][]property
	cloudFaults       []fault
}

var modes = []*mode{
	{
		provider: "capv-supervisor", manager: "capv", zoneKind: "Zone", infrastructureKind: "VSphereCluster", gated: true,
		initial:  map[class][]property{zone: {site}},
		editable: map[class][]property{zone: {site}, cluster: {paused, paused, pausedInfrastructure}},
	},
	{
		provider: "capv-govmomi", manager: "capv", zoneKind: "VSphereDeploymentZone", infrastructureKind: "VSphereCluster", sharedZones: true,
		initial: map[class][]property{zone: {site, broken, dangling, workersOnly, otherServer}, cluster: {selector}},
		editable: map[class][]property{
			zone:    {site, broken, dangling, workersOnly, otherServer},
			cluster: {selector, selector, paused, pausedInfrastructure},
		},
		cloudFaults: []fault{outage, lostSessions},
	},
	{
		provider: "capx", manager: "capx", zoneKind: "NutanixFailureDomain", infrastructureKind: "NutanixCluster",
		initial:     map[class][]property{zone: {site, broken}, cluster: {zoneList}},
		editable:    map[class][]property{zone: {site}, cluster: {zoneList, zoneList, paused, pausedInfrastructure}},
		cloudFaults: []fault{prismErrors},
	},
}

// Providers lists the providers that can be explored.
func Providers() []string {
	var names []string
	for _, m := range modes {
		names = append(names, m.provider)
	}
	return names
}
