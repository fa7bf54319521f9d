package result

// ConfigName is the file in a provider's repository that says what its gate is.
const ConfigName = ".simctl.yaml"

// Acceptance is a change that a repository has made on purpose, and that a built-in scenario fails on.
// With neither Waive nor Replace, it skips the scenario.
type Acceptance struct {
	// Waive names the one standing rule that is broken, and Replace the file that is run in the scenario's place.
	Waive   string `json:"waive,omitempty"`
	Replace string `json:"replace,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// At is the file and line that say so.
	At string `json:"at,omitempty"`
	// Optional is set for a base, which need not have the change yet.
	Optional bool `json:"optional,omitempty"`
}

// Action reads like "rule domains-stay is waived".
func (a Acceptance) Action() string {
	switch {
	case a.Waive != "":
		return "rule " + a.Waive + " is waived"
	case a.Replace != "":
		return "it is replaced by " + a.Replace
	}
	return "it is skipped"
}
