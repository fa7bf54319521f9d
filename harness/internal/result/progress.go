package result

// Progress is one piece of news from a run in progress. Exactly one field is set.
type Progress struct {
	// Notice is a line about set-up, such as a build or an environment starting.
	Notice string `json:"notice,omitempty"`
	// Planned is the number of scenario runs to come.
	Planned int `json:"planned,omitempty"`
	// Running says that a scenario has begun a step.
	Running *Running `json:"running,omitempty"`
	// Finished is a scenario that has ended.
	Finished *Scenario `json:"finished,omitempty"`
}

// Running names the step that a scenario is at.
type Running struct {
	Name    string `json:"name"`
	Repeat  int    `json:"repeat,omitempty"`
	Step    int    `json:"step"`
	Steps   int    `json:"steps"`
	Summary string `json:"summary"`
}
