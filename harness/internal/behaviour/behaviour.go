package behaviour

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// The fields and the kind that no object has.
const (
	existsField = "exists"
	countField  = "count"
	callsKind   = "calls"
)

// rest is how long an object must have been left alone for its state to count. Managers reconcile one at most once a second.
const rest = 900 * time.Millisecond

// Of returns the behaviour in a scenario's record, or nil if that ends before its steps do. mutates tells the calls that change the cloud.
func Of(header history.Header, record *history.Record, mutates func(method string) bool, secrets []string) result.Behaviour {
	i := slices.IndexFunc(record.Events, func(e history.Event) bool { return e.Type == history.RulesDue && e.Rules.Last })
	if i < 0 {
		return nil
	}
	due := record.Events[i]
	b := &builder{
		masker:   masker{namespace: header.Scenario.Namespace, clean: redact.For(secrets), texts: map[string]string{}, identifiers: map[string]bool{}},
		steps:    record.Cut(due.At),
		subjects: map[subjectID]*result.Subject{}, zones: zonesPicked(record),
	}
	for _, e := range b.steps.Latest().Events(history.Baseline) {
		b.changes = append(b.changes, e.Span.From)
	}
	settled, counts := due.Rules.Idle && !moreToDo(b.steps, header.Provider.Manager), map[subjectID]int{}
	for _, key := range b.steps.AllKeys() {
		id := b.identify(key)
		b.object(key, id, settled && id.chance == "")
		if id.chance = ""; strings.Contains(id.name, masked) {
			if counts[id] += 0; b.steps.Latest().Get(key) != nil {
				counts[id]++
			}
		}
	}
	for id, n := range counts {
		id.name = "all " + id.name
		b.subject(id, settled).add(countField, strconv.Itoa(n), moment{atEnd: true})
	}
	b.calls(record, mutates, settled, header.Status.OK() && header.Status != result.Accepted)
	return b.sorted()
}

// moreToDo reports whether idle managers are only waiting: the provider means to reconcile something again, or there are Machines, which Cluster API never leaves alone.
func moreToDo(r *history.Record, provider string) bool {
	last := map[history.Queue]history.Reconcile{}
	for _, run := range r.Reconciles {
		if run.Manager == provider && !run.Foreign {
			last[run.Queue()] = run
		}
	}
	for _, run := range last {
		if (run.Error != "" || run.Again > 0) && r.Latest().Get(run.Object) != nil {
			return true
		}
	}
	return slices.ContainsFunc(r.OfKind(capi.MachineKind), func(key history.Key) bool { return r.Latest().Get(key) != nil })
}

type subjectID struct{ kind, name, chance string }

type builder struct {
	masker
	// steps is the record until the last step's end, and changes are the moments just before each change.
	steps    *history.Record
	changes  []time.Time
	zones    map[string]string
	subjects map[subjectID]*result.Subject
}

// zonesPicked returns the zone of each Machine whose zone a controller or the cloud chose, by its name. Ties are broken at random.
func zonesPicked(record *history.Record) map[string]string {
	zones, view := map[string]string{}, record.Latest()
	for _, key := range record.OfKind(capi.MachineKind) {
		machine := view.Last(key)
		_, controlPlane := machine.Label("cluster.x-k8s.io/control-plane")
		asked := machine.Text("spec", "failureDomain")
		if asked != "" && !controlPlane {
			continue
		}
		zones[key.Name] = cmp.Or(asked, machine.Text("status", "failureDomain"))
		for _, vm := range record.OfKind(history.VMKind) {
			if o := view.Last(vm); o.Text("name") == key.Name {
				zones[key.Name] = cmp.Or(zones[key.Name], o.Text("zone"))
			}
		}
	}
	return zones
}

// identify gives an object the name that it has in every run. What is made for a Machine is named after it, and shares its zone.
func (b *builder) identify(key history.Key) subjectID {
	first, name := b.steps.Of(key)[0].Object, key.Name
	if key.Namespace == "" {
		// A cloud's objects are recorded under their IDs.
		name = cmp.Or(first.Text("name"), name)
	} else if rest, ok := strings.CutPrefix(key.Namespace, b.namespace+"-"); ok {
		name = rest + "/" + name
	}
	id := subjectID{kind: key.Kind, name: b.text(name)}
	for machine, zone := range b.zones {
		if zone != "" && strings.Contains(name, machine) {
			id.chance = "in " + b.text(zone)
		}
	}
	return id
}

// CoreGroup reports whether an API group is one whose objects only Cluster API's own managers write.
func CoreGroup(group string) bool {
	prefix, ok := strings.CutSuffix(group, "cluster.x-k8s.io")
	return ok && slices.Contains([]string{"", "addons.", "bootstrap.", "controlplane.", "runtime."}, prefix)
}

type subject struct{ *result.Subject }

func (b *builder) subject(id subjectID, steady bool) subject {
	if b.subjects[id] == nil {
		b.subjects[id] = &result.Subject{Kind: id.kind, Name: id.name, Chance: id.chance, Steady: steady, Fields: map[string]*result.Values{}}
	}
	return subject{b.subjects[id]}
}

// moment says when a value was seen.
type moment struct{ first, atEnd, rested bool }

func (s subject) add(field, value string, when moment) {
	if s.Fields[field] == nil {
		s.Fields[field] = &result.Values{}
	}
	v := s.Fields[field]
	if v.Ever = with(v.Ever, value); when.rested {
		v.Rested = with(v.Rested, value)
	}
	if when.first {
		v.First = with(v.First, value)
	}
	if when.atEnd {
		v.End = with(v.End, value)
	}
}

func with(sorted []string, value string) []string {
	if i, found := slices.BinarySearch(sorted, value); !found {
		return slices.Insert(sorted, i, value)
	}
	return sorted
}

func (b *builder) object(key history.Key, id subjectID, steady bool) {
	s, versions := b.subject(id, steady), b.steps.Of(key)
	group, _, _ := strings.Cut(versions[0].Object.Text("apiVersion"), "/")
	s.Core = CoreGroup(group)
	for i, version := range versions {
		if version.Object == nil {
			continue
		}
		atEnd, until := i == len(versions)-1, b.steps.Until
		if !atEnd {
			until = versions[i+1].At
		}
		restedAt := func(t time.Time) bool { return !t.After(until) && t.Sub(version.At) >= rest }
		when := moment{first: i == 0, atEnd: atEnd, rested: atEnd && (steady || restedAt(until)) || slices.ContainsFunc(b.changes, restedAt)}
		s.add(existsField, "yes", when)
		w := Walker{Reasons: true, Unordered: true, Leaf: func(path, value string) { s.add(b.text(path), b.value(path, value), when) }}
		for field, value := range redact.Object(version.Object) {
			if field != "metadata" && field != "kind" {
				w.Walk(field, value)
				continue
			}
			metadata, _ := value.(map[string]any)
			for _, part := range []string{"labels", "annotations", "finalizers"} {
				w.Walk("metadata."+part, metadata[part])
			}
		}
		for _, owner := range version.Object.Items("metadata", "ownerReferences") {
			w.Leaf("metadata.ownerReferences", owner.Text("kind")+" "+owner.Text("name"))
		}
	}
}

// login matches the calls that a client makes whenever it finds that its last one has expired.
var login = regexp.MustCompile(`(?i)token|session|log(in|out)`)

// calls notes what each method that changes the cloud was called on. How often is left out, since a reconcile may be repeated.
// The calls that follow the steps count only if the rules then got to their end.
func (b *builder) calls(record *history.Record, mutates func(string) bool, settled, finished bool) {
	phases := map[bool]subject{false: b.subject(subjectID{kind: callsKind, name: "to the cloud"}, settled)}
	if finished {
		phases[true] = b.subject(subjectID{kind: callsKind, name: "to the cloud", chance: "when all is deleted"}, settled)
	}
	unfinished := b.unfinished()
	for _, s := range phases {
		s.Unfinished = unfinished
	}
	for _, e := range record.Latest().Events(history.Call) {
		if s, counts := phases[e.At.After(b.steps.Until)]; counts && e.Error == "" && mutates(e.Text) && !login.MatchString(e.Text) {
			s.add(b.text(e.Text), cmp.Or(b.value("id", e.Target), "called"), moment{atEnd: true, rested: true})
		}
	}
}

// unfinished returns the Machines that had no VM yet when they were deleted, or when the steps ended. Which calls
// the provider had come to by then is luck: one that it has not yet powered on, it need not power off.
func (b *builder) unfinished() (names []string) {
	for _, key := range b.steps.OfKind(capi.MachineKind) {
		if !slices.ContainsFunc(b.steps.Of(key), func(v history.Version) bool { return v.Object.Text("spec", "providerID") != "" && !v.Object.Deleting() }) {
			names = with(names, b.value("id", key.Name))
		}
	}
	return names
}

func (b *builder) sorted() result.Behaviour {
	behaviour := result.Behaviour{}
	for _, id := range slices.SortedFunc(maps.Keys(b.subjects), func(x, y subjectID) int {
		return cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.name, y.name), cmp.Compare(x.chance, y.chance))
	}) {
		behaviour = append(behaviour, *b.subjects[id])
	}
	return behaviour
}
