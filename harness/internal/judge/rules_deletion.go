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
	// written holds the last write of a step to each object, and finalizers all those that steps added to it.
	written    map[history.Key]*history.Write
	finalizers map[history.Key][]string
	// setAside holds what is deleted but not waited for, with the reason.
	setAside map[history.Key]string
	// resourcesStay is the reason for all that the cloud holds besides VMs.
	resourcesStay string
	// owners holds the Cluster of each part of one. edited holds, by Cluster, a change to something that it refers to, and
	// cloudEdited is one to the cloud. A provider may rightly stumble on those.
	owners      map[history.Key]history.Key
	edited      map[history.Key]string
	cloudEdited string
	namespaces  []string
	ofClusters  ruleWait
}

func (e *ending) deletionsFinish() ([]Breach, error) {
	if !e.Last {
		return notJudged("the scenario's objects were still in use")
	}
	if e.pending.deletion == nil {
		e.pending.deletion = newDeletion(e)
	}
	d := e.pending.deletion
	d.ending = e
	breaches, err := d.finish("clusters", d.ofClusters)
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
		owners: map[history.Key]history.Key{}, edited: map[history.Key]string{}, namespaces: namespaces(e.Record),
	}
	before := e.At(e.header.Began)
	for _, event := range e.Latest().Events(history.StepBegan, history.Wrote, history.CloudChanged) {
		switch w := event.Write; {
		case event.Type == history.StepBegan:
			before = e.At(event.At)
		case event.Type == history.CloudChanged:
			d.cloudEdited = "a step changed the cloud"
		case w.Verb != history.Refuse:
			// A merge patch must repeat the provider's own finalizers to keep them.
			added := without(w.Finalizers, before.Get(w.Key).Texts("metadata", "finalizers"))
			d.written[w.Key], d.finalizers[w.Key] = w, append(d.finalizers[w.Key], added...)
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
	d.ofClusters = d.clusters()
	return d
}

// finish deletes some objects, and waits for all but those that are set aside to go.
func (d *deletion) finish(what string, w ruleWait) ([]Breach, error) {
	gone := w.condition.(Gone)
	w.name, w.within, w.condition = what, w.within+time.Duration(len(w.deleting))*time.Second, goneBut{gone, d.stays}
	if len(gone) == 0 {
		return nil, nil
	}
	window, out, err := d.wait(w)
	if err != nil {
		return nil, err
	}
	var breaches []Breach
	if out.Outcome != Met {
		left := slices.DeleteFunc(gone.Eval(out.record.At(out.At)).Rows, func(row Row) bool { return d.stays(row.Object) != "" })
		breaches = late(window.Within, out.At, left)
	}
	failures := failing(out.record)
	for i, b := range breaches {
		if d.header.Provider.Role(b.Object.Kind) == history.CloudRole {
			breaches[i].Note = fmt.Sprintf("after %s, it is still in the cloud", window.Within)
			if m := d.cloud.Model; len(m) > 0 && m[0].Leaked != nil {
				breaches[i].Defect = defectID(m[0].Leaked(out.record.Latest().Last(b.Object)))
			}
		}
		breaches[i].SetAside = d.stumbled(b.Object, failures)
	}
	if i := slices.IndexFunc(breaches, func(b Breach) bool { return b.SetAside != "" }); i >= 0 {
		for k, b := range breaches {
			if d.isResource(b.Object) {
				breaches[k].SetAside = cmp.Or(b.SetAside, breaches[i].SetAside)
			}
		}
	}
	for _, row := range gone.Eval(out.record.Latest()).Rows {
		if why := d.stays(row.Object); why != "" {
			breaches = append(breaches, Breach{Row: row, SetAside: why})
		}
	}
	return breaches, nil
}

// stumbled says how the provider fails at something near an object that is left, if a step's edit may be the cause.
func (d *deletion) stumbled(left history.Key, failures []failingReconcile) string {
	cluster := d.owners[left]
	edit := cmp.Or(d.edited[cluster], d.cloudEdited)
	for _, f := range failures {
		// The provider's own machines are not recorded, so one may be of any cluster of its namespace.
		near := cmp.Or(d.owners[f.Object], cluster) == cluster && (left.Namespace == "" || left.Namespace == f.Object.Namespace)
		if edit != "" && near && f.Manager == d.header.Provider.Manager {
			return fmt.Sprintf("%s, and %s", edit, f)
		}
	}
	return ""
}

func (d *deletion) clusters() ruleWait {
	view, vms, stopped := d.Latest(), d.Latest().VMs(), stoppedManagers(d.Record)
	w, gone := ruleWait{within: max(scenario.DefaultWithin, d.header.Provider.DeletesWithin)}, Gone{}
	parts := map[history.Key][]history.Key{}
	for _, key := range slices.SortedFunc(maps.Keys(d.objects), history.Key.Compare) {
		cluster := clusterOf(key, d.objects[key])
		parts[cluster] = append(parts[cluster], key)
	}
	for _, cluster := range d.OfKind(capi.ClusterKind) {
		infrastructure := history.Key{Kind: d.InfrastructureKind, Namespace: cluster.Namespace, Name: view.Last(cluster).Text("spec", "infrastructureRef", "name")}
		own := []history.Key{cluster, infrastructure}
		w.deleting, gone = append(w.deleting, cluster), append(gone, history.Scope(cluster), history.Scope(infrastructure))
		why := d.hindrance(cluster, append(parts[cluster], infrastructure), stopped)
		for _, machine := range parts[cluster] {
			d.owners[machine] = cluster
			for _, vm := range vms {
				if machine.Kind == capi.MachineKind && (runsOn(d.objects[machine], vm.ID) || vm.Name == machine.Name) {
					own = append(own, history.Key{Kind: history.VMKind, Name: vm.ID})
				}
			}
		}
		for _, key := range own {
			d.owners[key], d.setAside[key] = cluster, why
		}
	}
	if d.OfKind(capi.MachineKind) != nil {
		w.within = max(w.within, MachinesGoWithin)
	}
	if slices.Contains(d.header.Provider.CloudKinds, history.VMKind) && w.deleting != nil {
		gone = append(gone, history.Scope{Kind: history.VMKind})
	}
	// The VM of a Machine that a step made, or of anything that a step has deleted, is the provider's to remove.
	made := map[string]bool{}
	for _, e := range d.writes() {
		if w := e.Write; w.Key.Kind != capi.MachineKind && (w.Verb == history.Create || w.Verb == history.Delete) {
			made[w.Key.Name] = w.Verb == history.Create
		}
	}
	for _, vm := range vms {
		switch key := (history.Key{Kind: history.VMKind, Name: vm.ID}); {
		case d.owners[key].Name != "":
		case d.knownBugs != nil:
			d.setAside[key] = "a known bug may have left it"
		case made[vm.Name]:
			d.setAside[key] = "a step made it"
		}
	}
	if w.deleting != nil {
		gone = append(gone, d.resources()...)
	}
	w.condition = gone
	return w
}

// resources returns the scopes of all else that providers make in the cloud. Nothing tells whose each is, so a cluster that may stay excuses them all.
func (d *deletion) resources() (scopes []history.Scope) {
	for _, kind := range d.header.Provider.CloudKinds {
		if kind != history.VMKind && kind != history.ZoneKind {
			scopes = append(scopes, history.Scope{Kind: kind})
		}
	}
	if d.knownBugs != nil {
		d.resourcesStay = "a known bug may have left it"
	}
	for _, key := range slices.SortedFunc(maps.Keys(d.setAside), history.Key.Compare) {
		if why := d.setAside[key]; why != "" && d.Latest().Get(key) != nil {
			d.resourcesStay = cmp.Or(d.resourcesStay, fmt.Sprintf("it may belong to %s: %s", d.Title(key), why))
		}
	}
	return scopes
}

func (d *deletion) isResource(key history.Key) bool {
	return key.Kind != history.VMKind && d.header.Provider.Role(key.Kind) == history.CloudRole
}

// stays returns why an object need not go, or "".
func (d *deletion) stays(key history.Key) string {
	if d.isResource(key) {
		return d.resourcesStay
	}
	return d.setAside[key]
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
func (d *deletion) hindrance(cluster history.Key, parts []history.Key, stopped []string) string {
	machines := slices.ContainsFunc(parts, func(key history.Key) bool { return key.Kind == capi.MachineKind })
	if object := d.objects[cluster]; object != nil && !object.Deleting() && !capi.Provisioned(object) {
		return "it was not provisioned"
	}
	if slices.Contains(d.knownBugs, cluster) || slices.Contains(d.knownBugs, history.Key{}) {
		return "a known bug has left its mark"
	}
	for _, manager := range stopped {
		if machines || !scenario.OnlyForMachines(manager) {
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
			d.edited[cluster] = "a step changed " + key.String()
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
		holds := name == "cluster.x-k8s.io/paused" ||
			name == "cluster.x-k8s.io/managed-by" && key.Kind == d.InfrastructureKind ||
			strings.Contains(name, ".delete.hook.machine.cluster.x-k8s.io") && key.Kind == capi.MachineKind
		if holds && d.annotated(name) {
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
			if refers(references, key) && !slices.Contains(keys, key) && (key.Namespace == cluster.Namespace || !slices.Contains(d.namespaces, key.Namespace)) {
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

// goneBut is Gone, but for the objects that have a reason to stay. It has no rows, since it is evaluated at each write to a whole fleet.
type goneBut struct {
	Gone
	reason func(history.Key) string
}

func (g goneBut) Eval(view history.View) Finding {
	// What is deleted last is likely to go last.
	for _, scope := range slices.Backward(g.Gone) {
		if slices.ContainsFunc(view.Record().Keys(scope), func(key history.Key) bool { return present(view, key) && g.reason(key) == "" }) {
			return Finding{}
		}
	}
	return Finding{OK: true}
}
