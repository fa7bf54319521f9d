// Package behaviour says what became of a scenario's objects and its cloud, in a form that is the same from run to
// run, and how that differs between two runs. It knows Cluster API, and nothing of any provider.
package behaviour

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Walker visits what a value says of a state. Times, generations and messages tell of the road and not of the state, and zero is as good as unset.
type Walker struct {
	// Leaf takes each value. That of a condition is its status.
	Leaf func(path, value string)
	// Branch, if it is set, takes the keys of each mapping or list that says anything.
	Branch func(path string, keys []string)
	// Reasons gives each condition's reason too, as PATH.reason. Unordered leaves out the positions of items that have no name.
	Reasons, Unordered bool
}

// Walk reports whether a value says anything.
func (w Walker) Walk(path string, value any) bool {
	var keys []string
	child := func(key, path string, value any) {
		if key != "observedGeneration" && key != "message" && w.Walk(path, value) {
			keys = append(keys, key)
		}
	}
	switch v := value.(type) {
	case map[string]any:
		for key, value := range v {
			child(key, path+"."+key, value)
		}
	case []any:
		for i, item := range v {
			fields, _ := item.(map[string]any)
			o := history.Object(fields)
			switch key := cmp.Or(o.Text("name"), strconv.Itoa(i)); {
			case strings.HasSuffix(path, ".conditions"):
				if child(o.Text("type"), path+"."+o.Text("type"), o.Text("status")); w.Reasons {
					w.Walk(path+"."+o.Text("type")+".reason", o.Text("reason"))
				}
			case w.Unordered && o.Text("name") == "":
				child(key, path, item)
			default:
				child(key, path+"."+key, item)
			}
		}
	default:
		text := fmt.Sprint(v)
		if v == nil || text == "" || text == "0" || v == false || isTime(text) {
			return false
		}
		w.Leaf(path, text)
		return true
	}
	if keys != nil && w.Branch != nil {
		w.Branch(path, keys)
	}
	return keys != nil
}

func isTime(text string) bool {
	if len(text) < len(time.DateTime) || text[len(time.DateOnly)] != 'T' {
		return false
	}
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}
