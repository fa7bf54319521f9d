package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// MachinesGoWithin allows for the slowest deletion, that of Machines on a loaded computer.
const MachinesGoWithin = 5 * time.Minute

// deletion is the deletion of a scenario's clusters, and then of its zones.
type deletion struct {
	*ending
	// objects holds the last that is known of each, whether it was watched or a step wrote it.
	objects map[history.Key]history.Object
	// written holds the last write of a step to each object, and finalizers all those that steps gave it.
	written    map[history.Key]*history.Write
	finalizers map[history.Key][]string
	// setAside holds what is deleted but not waited for, with the reason.
	setAside map[history.Key]string
	// edited is a change to the cloud, or to something that a cluster refers to, that a provider may rightly stumble on.
	edited string
}

func (e *ending) deletionsFinish() ([]Breach, error) {
	switch provider := e.header.Provider; {
	case !e.Last:
		return notJudged("the scenario's objects were still in use")
	case provider.Cloud == "":
		return notJudged("the provider has no simulated cloud")
	case provider.SlowToDelete:
		return notJudged("the provider takes minutes to delete a cluster")
	}
	d := newDeletion(e)
	breaches, err := d.finish("clusters", d.clusters())
	if err != nil || slices.ContainsFunc(breaches, func(b Breach) bool { return b.SetAside == "" }) {
		return breaches, err
	}
	more, err := d.finish("zones", d.zones(breaches))
	return append(breaches, more...), err
}

func newDeletion(e *ending) *deletion {
	d := &deletion{
		ending: e, objects: map[history.Key]history.Object{}, written: map[history.Key]*history.Write{},
		finalizers: map[history.Key][]string{}, setAside: map[history.Key]string{},
	}
	for _, event := range e.Latest().Events(history.Wrote, history.CloudChanged) {
		if w := event.Write; w == nil {
			d.edited = "a step changed the cloud"
		} else if w.Verb != history.Refuse {
			d.written[w.Key], d.finalizers[w.Key] = w, append(d.finalizers[w.Key], w.Finalizers...)
			if w.Object != nil {
				d.objects[w.Key] = w.Object
			}
		}
	}
	for _, key := range e.AllKeys() {
		if d.objects[key] = e.Latest().Get(key); d.objects[key] == nil {
			delete(d.objects, key)
		}
	}
	return d
}

// finish deletes some objects, and waits for all but those that are set aside to go.
func (d *deletion) finish(what string, w ruleWait) ([]Breach, error) {
	if disturbances(d.Record) != nil {
		w.within += recovery
	}
	gone := w.condition.(Gone)
	w.name, w.within, w.condition = what, w.within+time.Duration(len(w.deleting))*time.Second, goneBut{gone, d.setAside}
	if len(gone) == 0 {
		return nil, nil
	}
	_, out, err := d.wait(w)
	if err != nil {
		return nil, err
	}
	breaches := late(w.within, out)
	for i, b := range breaches {
		breaches[i].SetAside = d.stumbled(b.Object, out.record)
	}
	for _, row := range gone.Eval(out.record.Latest()).Rows {
		if why := d.setAside[row.Object]; why != "" {
			breaches = append(breaches, Breach{Row: row, SetAside: why})
		}
	}
	return breaches, nil
}

// stumbled says how the provider fails at something near an object that is left, if a step's edit may be the cause.
func (d *deletion) stumbled(left history.Key, r *history.Record) string {
	for _, f := range failing(r) {
		if d.edited != "" && f.Manager == d.header.Provider.Manager && (left.Namespace == "" || left.Namespace == f.Object.Namespace) {
			return fmt.Sprintf("%s, and %s", d.edited, f)
		}
	}
	return ""
}

func (d *deletion) clusters() ruleWait {
	view := d.Latest()
	w, gone, owned := ruleWait{within: scenario.DefaultWithin}, Gone{}, map[history.Key]bool{}
	parts := map[history.Key][]history.Key{}
	for _, key := range slices.SortedFunc(maps.Keys(d.objects), history.Key.Compare) {
		cluster := clusterOf(key, d.objects[key])
		parts[cluster] = append(parts[cluster], key)
	}
	for _, cluster := range d.OfKind(capi.ClusterKind) {
		infrastructure := history.Key{Kind: d.InfrastructureKind, Namespace: cluster.Namespace, Name: view.Last(cluster).Text("spec", "infrastructureRef", "name")}
		own := []history.Key{cluster, infrastructure}
		w.deleting, gone = append(w.deleting, cluster), append(gone, history.Scope(cluster), history.Scope(infrastructure))
		why := d.hindrance(cluster, append(parts[cluster], infrastructure))
		for _, machine := range parts[cluster] {
			for _, vm := range view.VMs() {
				if machine.Kind == capi.MachineKind && (runsOn(d.objects[machine], vm.ID) || vm.Name == machine.Name) {
					own = append(own, history.Key{Kind: history.VMKind, Name: vm.ID})
				}
			}
		}
		for _, key := range own {
			owned[key], d.setAside[key] = true, why
		}
	}
	if d.OfKind(capi.MachineKind) != nil {
		w.within = MachinesGoWithin
	}
	if slices.Contains(d.header.Provider.CloudKinds, history.VMKind) && w.deleting != nil {
		gone = append(gone, history.Scope{Kind: history.VMKind})
	}
	for _, vm := range view.VMs() {
		switch key := (history.Key{Kind: history.VMKind, Name: vm.ID}); {
		case owned[key]:
		case d.knownBugs != nil:
			d.setAside[key] = "a known bug may have left it"
		case slices.ContainsFunc(d.writes(), func(e history.Event) bool { return e.Write.Verb == history.Create && e.Write.Key.Name == vm.Name }):
			d.setAside[key] = "a step made it"
		}
	}
	w.condition = gone
	return w
}

// clusterOf returns the Cluster that an object is a part of, or one with no name.
func clusterOf(key history.Key, object history.Object) history.Key {
	if key.Kind == capi.ClusterKind {
		return key
	}
	name, _ := object.Label("cluster.x-k8s.io/cluster-name")
	return history.Key{Kind: capi.ClusterKind, Namespace: key.Namespace, Name: cmp.Or(name, object.Text("spec", "clusterName"))}
}

// hindrance returns the recorded fact that may rightly keep a cluster from going, or "".
func (d *deletion) hindrance(cluster history.Key, parts []history.Key) string {
	machines := slices.ContainsFunc(parts, func(key history.Key) bool { return key.Kind == capi.MachineKind })
	if object := d.objects[cluster]; object != nil && !object.Deleting() && !capi.Provisioned(object) {
		return "it was not provisioned"
	}
	if slices.Contains(d.knownBugs, cluster) || slices.Contains(d.knownBugs, history.Key{}) {
		return "a known bug has left its mark"
	}
	for _, manager := range stoppedManagers(d.Record) {
		if machines || manager == d.header.Provider.Manager || manager == scenario.CoreManager {
			return manager + " was stopped"
		}
	}
	for _, key := range parts {
		if why := d.heldBack(key); why != "" {
			return why
		}
	}
	for _, key := range d.needed(cluster, parts) {
		// Only a Machine needs its zone, or its infrastructure cluster, to be deleted.
		switch role := d.header.Provider.Role(key.Kind); {
		case role == history.ClusterRole, !machines && (role == history.ZoneRole || role == history.InfrastructureRole):
		case d.written[key].Verb == history.Delete:
			return "a step deleted " + key.String() + ", which it refers to"
		case d.written[key].Verb == history.Update:
			d.edited = "a step changed " + key.String()
		}
	}
	return ""
}

// heldBack describes what in an object's metadata asks for it to be left as it is, or returns "".
func (d *deletion) heldBack(key history.Key) string {
	object := d.objects[key]
	for _, finalizer := range object.Texts("metadata", "finalizers") {
		if slices.Contains(d.finalizers[key], finalizer) {
			return fmt.Sprintf("a step gave %s the finalizer %s", key, finalizer)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object.Map("metadata", "annotations"))) {
		if d.annotated(name) && (name == "cluster.x-k8s.io/paused" || name == "cluster.x-k8s.io/managed-by" || strings.Contains(name, ".hook.")) {
			return fmt.Sprintf("%s has the annotation %s", key, name)
		}
	}
	return ""
}

// annotated reports whether a step has written an annotation to any object or template. The managers use some hooks themselves.
func (d *deletion) annotated(name string) bool {
	return slices.ContainsFunc(d.writes(), func(e history.Event) bool { return slices.Contains(e.Write.Annotations, name) })
}

// needed returns the objects that steps have written, and that a cluster's parts refer to, directly or through each other.
func (d *deletion) needed(cluster history.Key, parts []history.Key) (keys []history.Key) {
	references := map[history.Key]bool{{Kind: "Namespace", Name: cluster.Namespace}: true}
	for found := parts; found != nil; keys = append(keys, found...) {
		for _, key := range found {
			addReferences(references, d.objects[key].Field("spec"))
		}
		found = nil
		for key := range d.written {
			if refers(references, key) && !slices.Contains(keys, key) && (key.Namespace == cluster.Namespace || !slices.Contains(namespaces(d.Record), key.Namespace)) {
				found = append(found, key)
			}
		}
		slices.SortFunc(found, history.Key.Compare)
	}
	return keys
}

// addReferences notes each text of a value as the name of an object, of any kind unless one stands beside it.
func addReferences(references map[history.Key]bool, value any) {
	switch value := value.(type) {
	case string:
		references[history.Key{Name: value}] = true
	case []any:
		for _, item := range value {
			addReferences(references, item)
		}
	case map[string]any:
		if ref := history.Object(value); ref.Text("kind") != "" && ref.Text("name") != "" {
			references[history.Key{Kind: ref.Text("kind"), Name: ref.Text("name")}] = true
			return
		}
		for _, field := range value {
			addReferences(references, field)
		}
	}
}

func refers(references map[history.Key]bool, key history.Key) bool {
	return references[history.Key{Name: key.Name}] || references[history.Key{Kind: key.Kind, Name: key.Name}]
}

// zones takes what is left of the clusters, whose Machines may hold their zones.
func (d *deletion) zones(left []Breach) ruleWait {
	w, gone, users := ruleWait{within: scenario.DefaultWithin}, Gone{}, map[history.Key]bool{}
	for key, object := range d.objects {
		cluster := clusterOf(key, object)
		stays := slices.ContainsFunc(left, func(b Breach) bool { return b.Object == cluster })
		// What belongs to no cluster stays too, such as an object that groups zones.
		apart := cluster.Name == "" && d.header.Provider.Role(key.Kind) == "" && d.written[key] != nil && d.written[key].Verb != history.Delete
		if apart || stays && key.Kind == capi.MachineKind {
			addReferences(users, object.Field("spec"))
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(d.written), history.Key.Compare) {
		if !slices.Contains(d.header.Provider.OfferKinds, key.Kind) || d.Latest().Get(key) == nil {
			continue
		}
		w.deleting, gone = append(w.deleting, key), append(gone, history.Scope(key))
		switch d.setAside[key] = d.heldBack(key); {
		case slices.Contains(stoppedManagers(d.Record), d.header.Provider.Manager):
			d.setAside[key] = d.header.Provider.Manager + " was stopped"
		case refers(users, key):
			d.setAside[key] = "it is still in use"
		case slices.Contains(d.knownBugs, history.Key{}):
			d.setAside[key] = "a known bug has left its mark"
		}
	}
	w.condition = gone
	return w
}

// goneBut is Gone, but for the objects that have a reason to stay.
type goneBut struct {
	Gone
	reasons map[history.Key]string
}

func (g goneBut) Eval(view history.View) Finding {
	rows := slices.DeleteFunc(g.Gone.Eval(view).Rows, func(row Row) bool { return g.reasons[row.Object] != "" })
	return Finding{OK: len(rows) == 0, Rows: rows}
}
