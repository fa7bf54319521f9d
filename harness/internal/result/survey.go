package result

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
