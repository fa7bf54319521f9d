package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Detour gives a field another value, waits for the managers to be idle, and puts the old one back.
type Detour struct {
	Object   scenario.ObjectRef `json:"object"`
	Path     string             `json:"path" doc:"Keys joined by dots, of a field that holds text, such as spec.placementConstraint.folder."`
	Value    string             `json:"value"`
	Optional bool               `json:"optional,omitempty" doc:"Nothing happens if the field is not set, or the API server refuses the value. Otherwise each is an error."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (d *Detour) Summary() string { return fmt.Sprintf("detour of %s in %s", d.Path, &d.Object) }

// Validate implements scenario.Action.
func (d *Detour) Validate(v *scenario.Validator) {
	d.Object.Validate(v)
	keys := strings.Split(d.Path, ".")
	if slices.Contains(keys, "") || keys[0] == "status" || simulated(&d.Object, v.Provider.CloudKinds) {
		v.Addf(d.At.Field("path"), "%q is not a path to write in an object of the API server; join keys with dots, such as spec.folder", d.Path)
	}
	changes(v, &d.Object, "")
	writesFreely(v, d.Object.Kind)
}

// Traits implements Verb.
func (d *Detour) Traits() Traits { return Traits{Uses: []Use{{Ref: &d.Object}}, CountsEffects: true} }

// Run implements Verb.
func (d *Detour) Run(ctx context.Context, c *Context) error {
	effects, keys := c.effects(), strings.Split(d.Path, ".")
	set := func(t objects.Target, value string) error { return c.Objects.Patch(ctx, t, scenario.At(keys, value)) }
	return c.each(ctx, &d.Object, "", "%s has its old "+strings.ReplaceAll(d.Path, "%", "%%"), func(t objects.Target) error {
		object, err := c.Objects.Client.For(t.Resource, t.Namespace).Get(ctx, t.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		old := history.Object(object.Object).Text(keys...)
		if old == "" && !d.Optional {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s has no text at %s", t, d.Path))
		} else if old == "" {
			return nil
		}
		if err := set(t, c.Objects.Variables().Text(d.Value)); kube.Refused(err) && d.Optional {
			return nil
		} else if err != nil {
			return err
		}
		effects.Add(1)
		c.History.Changef("%s has %s: %s", t, d.Path, d.Value)
		if _, err := c.Managers.WaitForIdle(ctx, c.Managers.IdleTimeout); err != nil {
			return err
		}
		return set(t, old)
	})
}
