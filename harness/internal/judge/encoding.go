package judge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Encode returns a condition as a record holds it.
func Encode(c Condition) (typeName string, fields json.RawMessage, err error) {
	fields, err = json.Marshal(c)
	return reflect.TypeOf(c).Name(), fields, err
}

// conditions lists the types that a record can hold, each with the fields that the record leaves out.
func (j *Judge) conditions(begun time.Time) []Condition {
	return append([]Condition{
		FailureDomains{}, Satisfies{}, Absent{}, Quiet{}, Gone{}, VMs{}, Calls{}, State{},
		NoCalls{Begun: begun}, Machines{Locator: Locator{Locate: j.cloud.Locate}}, Contract{Model: j.cloud.Model},
	}, j.cloud.Conditions...)
}

// read decodes the condition of an expectation that began at some moment.
func (j *Judge) read(e *history.Expectation, begun time.Time) (expectation, error) {
	key := e.Type + string(e.Condition)
	if known := j.pending.conditions[key]; known != nil {
		return expectation{e, known}, nil
	}
	all := j.conditions(begun)
	i := slices.IndexFunc(all, func(c Condition) bool { return reflect.TypeOf(c).Name() == e.Type })
	if i < 0 {
		return expectation{}, fmt.Errorf("this simctl has no condition of the type %q", e.Type)
	}
	value := reflect.New(reflect.TypeOf(all[i]))
	value.Elem().Set(reflect.ValueOf(all[i]))
	if err := json.Unmarshal(e.Condition, value.Interface()); err != nil {
		return expectation{}, fmt.Errorf("reading the condition of %q: %w", e.Summary, err)
	}
	condition := value.Elem().Interface().(Condition)
	if s, ok := condition.(Satisfies); ok && s.Expression == nil {
		return expectation{}, fmt.Errorf("the condition of %q has no expression", e.Summary)
	}
	return expectation{e, j.keep(key, condition)}, nil
}

// keep returns the first condition that was given under a key, while one event is judged.
func (j *Judge) keep(key string, c Condition) Condition {
	if j.pending.conditions == nil {
		j.pending.conditions = map[string]Condition{}
	}
	if j.pending.conditions[key] == nil {
		j.pending.conditions[key] = c
	}
	return j.pending.conditions[key]
}

// remembering returns the condition of a wait, which evaluates each past moment only once as the record grows.
func (j *Judge) remembering(wait string, c Condition) Condition {
	return j.keep(wait, remembering{c, map[time.Time]Finding{}})
}

type remembering struct {
	Condition
	findings map[time.Time]Finding
}

func (r remembering) Eval(view history.View) Finding {
	at, settled := view.Settled()
	finding, known := r.findings[at]
	if !known {
		finding = r.Condition.Eval(view)
	}
	if settled {
		r.findings[at] = finding
	}
	return finding
}
