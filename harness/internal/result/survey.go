package result

import "time"

// Survey is what a clean run tells explore.
type Survey struct {
	// State holds the facts of check.State, after the last step.
	State map[string]string
	// CrashPoints are in the order in which the manager passed them.
	CrashPoints []CrashPoint
}

// CrashPoint is a write or a call of the provider's manager. Equal points are taken to be equivalent.
type CrashPoint struct {
	// Step is the index of the first of the changes that came before it. After the last step it is their number.
	Step        int
	Write, Call string
}

// Conduct is what a comparison with a base needs of one run of a scenario.
type Conduct struct {
	// Behaviour is nil unless all its steps ran.
	Behaviour Behaviour
	// From and To bound it on its environment's clock. ClusterScoped names its objects that are in no namespace.
	From, To      time.Time
	ClusterScoped []string
}

// Behaviour is what became of a scenario's objects and its cloud, without all that is generated.
type Behaviour []Subject

// Subject is an object, or all of those whose names differ only in what is generated.
type Subject struct {
	Kind, Name string
	// Chance, if it is set, is what might have been otherwise, such as the zone that was picked for a Machine.
	// A subject is compared only with one that has the same.
	Chance string `json:",omitempty"`
	// Core says that it is one of Cluster API's own, and Steady that nothing was left to change it at the end.
	Core, Steady bool `json:",omitempty"`
	Fields       map[string]*Values
	// Unfinished are values to leave out on both sides: the targets of calls whose work was cut short.
	Unfinished []string `json:",omitempty"`
}

// Values are those that a field had when its object was made, at the scenario's end, while it was at rest before any change, and ever. Each list is sorted.
type Values struct {
	First, End, Rested, Ever []string `json:",omitempty"`
}
