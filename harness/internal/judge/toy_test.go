package judge

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

const (
	namespace = "sim"
	provider  = "toy"
	core      = "capi"
)

var (
	toyProvider = history.Provider{
		Manager: provider, Cloud: "toy", InfrastructureGroup: "toy.example", InfrastructureKind: "ToyCluster", Modelled: true,
		ZoneKinds: []string{"Zone"}, OfferKinds: []string{"Zone"}, CloudKinds: []string{history.VMKind},
	}
	toyZone   = model.Kind{Group: "toy.example", Name: "Zone", Namespaced: true, Schema: &model.Schema{Versions: model.Beta}}
	toyDefect = &model.Defect{ID: "toy-stale", Summary: "it keeps an old list"}

	// toyModel lists the zones of a cluster's namespace, unless the gate NoZones is on. A wrong list is a known defect under spec.stale.
	toyModel = model.Model{{
		Provider: provider, Gate: "NoZones", Reads: []model.Kind{toyZone},
		Kind: model.Kind{Group: "toy.example", Name: "ToyCluster", Namespaced: true, Schema: toyZone.Schema},
		Judge: func(*model.World) func(*model.Subject) {
			return func(s *model.Subject) {
				off, _ := s.Gate()
				for _, zone := range s.Beside(toyZone) {
					s.Add(toyZone, zone, model.Zone{
						Included: !off && !zone.Bool("spec", "broken"), ControlPlane: !zone.Bool("spec", "workersOnly"), Reason: model.Selected, Message: "it is a toy",
					})
				}
				s.Foreign(toyZone, s.Elsewhere)
				if s.OldPause = s.ReportsOldPause(); s.Infra.Bool("spec", "stale") {
					s.ListDefect = toyDefect
				}
			}
		},
	}}
)

// toyLocate takes a zone for the place of its name, and wants a VM to have the zone's datastore.
func toyLocate(view history.View, _ history.Object, domain string, vm history.VM) Fit {
	object := view.Last(zone(domain))
	fit := Fit{Known: object != nil}
	if fit.Known && vm.Zone != domain {
		fit.Outside = "place " + domain
	}
	if want := object.Text("spec", "datastore"); want != vm.Datastore {
		fit.Lacks = []string{"datastore " + want}
	}
	return fit
}

func named(kind, name string) history.Key {
	return history.Key{Kind: kind, Namespace: namespace, Name: name}
}

func cluster(name string) history.Key { return named("Cluster", name) }
func infra(name string) history.Key   { return named("ToyCluster", name) }
func zone(name string) history.Key    { return named("Zone", name) }
func machine(name string) history.Key { return named("Machine", name) }
func vm(name string) history.Key      { return history.Key{Kind: history.VMKind, Name: name} }

func domains(name string, want ...string) FailureDomains {
	return FailureDomains{Namespace: namespace, Cluster: name, InfrastructureKind: "ToyCluster", Want: want}
}

func choose(key history.Key) Choice {
	return Choice{Scope: history.Scope(key), Description: key.String()}
}

func satisfies(key history.Key, source string) Satisfies {
	return Satisfies{Choice: choose(key), Expression: &Expression{Source: source}}
}

func merged(object, patch map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, object)
	for name, value := range patch {
		if child, ok := value.(map[string]any); ok {
			value = merged(history.Object(out).Map(name), child)
		}
		if out[name] = value; value == nil {
			delete(out, name)
		}
	}
	return out
}

func (r *run) parse(fields string) (object history.Object) {
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &object); err != nil {
		r.t.Fatal(err)
	}
	return object
}

func (r *run) get(key history.Key) history.Object { return r.Record().Latest().Get(key) }

// set is a manager's merge patch of an object, which it makes if there is none.
func (r *run) set(key history.Key, fields string) history.Object {
	r.version++
	group := model.CoreGroup
	if key.Kind == "ToyCluster" || key.Kind == "Zone" {
		group = "toy.example"
	}
	object := merged(merged(r.get(key), r.parse(fields)), map[string]any{
		"apiVersion": group + "/v1beta2", "kind": key.Kind,
		"metadata": map[string]any{"namespace": key.Namespace, "name": key.Name, "resourceVersion": strconv.Itoa(r.version)},
	})
	r.Put(key, object)
	return object
}

// write is set, by a step.
func (r *run) write(verb history.WriteVerb, key history.Key, fields string) {
	sent := r.parse(fields)
	r.Add(history.Event{Type: history.Wrote, Write: &history.Write{
		Verb: verb, Key: key, Object: r.set(key, fields), Finalizers: sent.Texts("metadata", "finalizers"),
		Annotations: slices.Sorted(maps.Keys(sent.Map("metadata", "annotations"))), Status: slices.Sorted(maps.Keys(sent.Map("status"))),
	}})
}

func (r *run) create(key history.Key, fields string) {
	r.change("create "+key.String(), func() { r.write(history.Create, key, fields) })
}

func (r *run) patch(key history.Key, fields string) {
	r.change("patch "+key.String(), func() { r.write(history.Update, key, fields) })
}

func (r *run) remove(key history.Key) {
	r.change("delete "+key.String(), func() {
		r.Add(history.Event{Type: history.Wrote, Write: &history.Write{Verb: history.Delete, Key: key}})
		r.Put(key, nil)
	})
}

// dispose deletes an object. It goes with all that it owns, but for what is stuck.
func (r *run) dispose(key history.Key) {
	if r.get(key) == nil {
		return
	}
	r.set(key, "metadata: {deletionTimestamp: now}")
	owned := []history.Key{key}
	if key.Kind == "Cluster" {
		owned = append(owned, infra(key.Name))
		for _, m := range r.Record().Latest().List(history.Scope(machine(""))) {
			if m.Text("spec", "clusterName") == key.Name {
				owned = append(owned, m.Key(), vm(m.Name()))
			}
		}
	}
	r.after(time.Second, func() {
		for _, part := range owned {
			if !r.stuck[part] {
				r.Put(part, nil)
			}
		}
	})
}

// listOf returns the fields of a list of failure domains.
func listOf(zones ...string) string {
	var items []string
	for _, name := range zones {
		items = append(items, fmt.Sprintf("{name: %s, controlPlane: true}", name))
	}
	return "status: {failureDomains: [" + strings.Join(items, ", ") + "]}"
}

// list has the managers publish a cluster's failure domains.
func (r *run) list(name string, zones ...string) {
	r.set(infra(name), listOf(zones...))
	r.set(cluster(name), listOf(zones...))
}

func (r *run) listAfter(d time.Duration, zones ...string) {
	r.after(d, func() { r.list("web", zones...) })
}

// addCluster makes one that has yet to be provisioned.
func (r *run) addCluster(name string) {
	r.change("addCluster "+name, func() {
		r.write(history.Create, infra(name), "spec: {identityRef: {kind: Secret, name: "+name+"-login}}")
		r.write(history.Create, cluster(name), "spec: {infrastructureRef: {apiGroup: toy.example, kind: ToyCluster, name: "+name+"}}")
	})
}

func (r *run) provision(name string, zones ...string) {
	r.list(name, zones...)
	r.set(infra(name), "metadata: {finalizers: [toy]}, status: {initialization: {provisioned: true}}")
	r.set(cluster(name), "status: {initialization: {infrastructureProvisioned: true}}")
}

// web begins most scripts. In three steps, the cluster web gets the zone east.
func (r *run) web() {
	r.create(zone("east"), "")
	r.another("web")
	r.sleep(5 * time.Second)
}

func (r *run) another(name string) {
	r.addCluster(name)
	r.after(time.Second, func() { r.provision(name, "east") })
	r.expect(domains(name, "east"), bounds{Subject: name})
}

// addMachine has the managers run one of web's.
func (r *run) addMachine(name, claim, place string) {
	r.set(machine(name), fmt.Sprintf("spec: {clusterName: web, failureDomain: %q}", claim))
	r.Put(vm(name), history.VM{ID: name, Name: name, Zone: place, PoweredOn: true}.Object())
	r.set(machine(name), fmt.Sprintf("spec: {providerID: 'toy://%s'}, status: {nodeRef: {name: node}}", name))
}

// reconciled records one of the provider's that ends now, and fails if it has an error.
func (r *run) reconciled(key history.Key, again time.Duration, err string) {
	r.AddReconcile(history.Reconcile{Manager: provider, Object: key, Began: time.Now().Add(-10 * time.Millisecond), Again: again, Failed: err != "", Error: err})
}

func (r *run) called(method string) {
	r.Add(history.Event{Type: history.Call, Text: method, Target: "web", User: "admin"})
}
