package judge

import (
	"fmt"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// leaves has the provider fail to delete an object, after some steps.
func leaves(key history.Key, steps func(*run)) func(*run) {
	return func(r *run) {
		r.web()
		r.stuck[key] = true
		steps(r)
	}
}

func patches(key history.Key, fields string) func(*run) { return func(r *run) { r.patch(key, fields) } }

func TestClustersMustGo(t *testing.T) {
	web, login := infra("web"), named("Secret", "web-login")
	withMachine := func(r *run) { r.addMachine("m", "east", "east") }
	changeCloud := func(r *run) { r.change("cloud", func() { r.Add(history.Event{Type: history.CloudChanged}) }) }
	stumbles := func(r *run, key history.Key) {
		r.after(10*time.Second, func() { r.reconciled(key, time.Minute, "no login") })
	}
	knownBug := func(r *run, name string) {
		r.patch(zone("east"), "")
		r.expect(domains(name), bounds{KnownBug: "it keeps east", Instead: r.expectation(domains(name, "east"), bounds{})})
	}
	const broken, skipped = "rule deletions-finish is broken by ToyCluster web", "deletions-finish skipped & ToyCluster web: "
	checkVerdicts(t, map[string]verdictCase{
		"a finalizer stays": {byProvider, broken + ": after 31s", leaves(web, func(*run) {})},

		"no cloud":       {byProvider, broken, leaves(web, func(r *run) { r.header.Provider.Cloud = "" })},
		"slow to delete": {byProvider, broken + ": after 10m1s", leaves(web, func(r *run) { r.header.Provider.DeletesWithin = 10 * time.Minute })},

		"not provisioned":         {passes, "ToyCluster db: it was not provisioned", leaves(infra("db"), func(r *run) { r.addCluster("db"); r.list("db", "east") })},
		"another not provisioned": {byProvider, broken, leaves(web, func(r *run) { r.addCluster("db"); r.list("db", "east") })},

		"managed by another":        {passes, skipped + "ToyCluster web has the annotation", leaves(web, patches(web, "metadata: {annotations: {cluster.x-k8s.io/managed-by: me}}"))},
		"a label of that name":      {byProvider, broken, leaves(web, patches(web, "metadata: {labels: {cluster.x-k8s.io/managed-by: me}}"))},
		"an annotation like it":     {byProvider, broken, leaves(web, patches(web, "metadata: {annotations: {app.kubernetes.io/managed-by: flux}}"))},
		"where it means nothing":    {byProvider, broken, leaves(web, patches(cluster("web"), "metadata: {annotations: {cluster.x-k8s.io/managed-by: me}}"))},
		"paused":                    {passes, skipped + "ToyCluster web has the annotation", leaves(web, patches(web, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}"))},
		"it only looks paused":      {byProvider, broken, leaves(web, patches(web, "metadata: {annotations: {example.com/paused: ''}}"))},
		"a zone is paused":          {byProvider, broken, leaves(web, patches(zone("east"), "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}"))},
		"the provider paused it":    {byProvider, broken, leaves(web, func(r *run) { r.set(web, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}") })},
		"it only looks like a hook": {byProvider, broken, leaves(web, patches(web, "metadata: {annotations: {web.hook.example.com/url: here}}"))},
		"a pause that has ended": {byProvider, broken, leaves(web, func(r *run) {
			r.patch(web, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
			r.patch(web, "metadata: {annotations: {cluster.x-k8s.io/paused: null}}")
		})},
		"a Machine's hook": {passes, skipped + "Machine m has the annotation", leaves(web, func(r *run) {
			withMachine(r)
			r.patch(machine("m"), "metadata: {annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/wait: me}}")
		})},

		"a step's finalizer": {passes, skipped + "a step gave ToyCluster web the finalizer mine", leaves(web, patches(web, "metadata: {finalizers: [toy, mine]}"))},
		"that was taken off again": {byProvider, broken, leaves(web, func(r *run) {
			r.patch(web, "metadata: {finalizers: [toy, mine]}")
			r.patch(web, "metadata: {finalizers: [toy]}")
		})},
		"on another cluster": {byProvider, broken, leaves(web, func(r *run) { r.another("db"); r.patch(infra("db"), "metadata: {finalizers: [toy, mine]}") })},

		"the provider is stopped":         {passes, skipped + "toy was stopped", leaves(web, func(r *run) { r.stop(provider) })},
		"a restart":                       {byProvider, broken, leaves(web, func(r *run) { r.restart(core) })},
		"it is starting after a crash":    {byProvider, broken, leaves(web, func(r *run) { r.crash(history.Fault{}, 5*time.Second) })},
		"a manager of Machines, and none": {byProvider, broken, leaves(web, func(r *run) { r.stop("kubeadm-bootstrap") })},
		"a manager of Machines, and one":  {passes, skipped + "kubeadm-bootstrap was stopped", leaves(web, func(r *run) { withMachine(r); r.stop("kubeadm-bootstrap") })},
		"a fault, which deletion ends":    {byProvider, broken, leaves(web, func(r *run) { r.fault(history.Fault{}, 1) })},

		"its Secret was deleted":      {passes, skipped + "a step deleted Secret web-login", leaves(web, func(r *run) { r.remove(login) })},
		"and made again":              {byProvider, broken, leaves(web, func(r *run) { r.remove(login); r.create(login, "") })},
		"an unrelated Secret":         {byProvider, broken, leaves(web, func(r *run) { r.remove(named("Secret", "other")) })},
		"a namesake of another kind":  {byProvider, broken, leaves(web, func(r *run) { r.remove(named("ConfigMap", "web-login")) })},
		"a zone that no Machine uses": {byProvider, broken, leaves(web, func(r *run) { r.remove(zone("east")); r.list("web") })},
		"a Machine's zone":            {passes, skipped + "a step deleted Zone east", leaves(web, func(r *run) { withMachine(r); r.remove(zone("east")); r.list("web") })},

		"it stumbles on an edit":      {passes, skipped + "a step changed Secret web-login, and toy failed once", leaves(web, func(r *run) { r.patch(login, ""); stumbles(r, web) })},
		"an edit with no error":       {byProvider, broken, leaves(web, patches(login, ""))},
		"an error with no edit":       {byProvider, broken + " & no login", leaves(web, func(r *run) { stumbles(r, web) })},
		"an edit for another cluster": {byProvider, broken, leaves(web, func(r *run) { r.another("db"); r.patch(named("Secret", "db-login"), ""); stumbles(r, web) })},
		"it stumbles on the cloud":    {passes, skipped + "a step changed the cloud", leaves(web, func(r *run) { changeCloud(r); stumbles(r, named("ToyMachine", "m")) })},
		"another cluster stumbles":    {byProvider, broken, leaves(web, func(r *run) { r.another("db"); changeCloud(r); stumbles(r, infra("db")) })},

		"its known bug":       {string(result.KnownBug), skipped + "a known bug has left its mark", leaves(web, func(r *run) { knownBug(r, "web") })},
		"another's known bug": {byProvider, broken, leaves(web, func(r *run) { r.another("db"); knownBug(r, "db") })},
	})
}

func TestVMsAndZonesMustGo(t *testing.T) {
	east := zone("east")
	stray := func(r *run) { r.Put(vm("m"), history.VM{ID: "m", Name: "m"}.Object()) }
	const vmLeft, zoneLeft = "rule deletions-finish is broken by CloudVM m", "rule deletions-finish is broken by Zone east"
	checkVerdicts(t, map[string]verdictCase{
		"a Machine's VM":            {byProvider, vmLeft + ": after 5m1s", leaves(vm("m"), func(r *run) { r.addMachine("m", "east", "east") })},
		"a VM of no Machine":        {byProvider, vmLeft, leaves(vm("m"), stray)},
		"a VM that a step made":     {passes, "CloudVM m: a step made it", leaves(vm("m"), func(r *run) { r.create(named("ToyVM", "m"), ""); stray(r) })},
		"and deleted":               {byProvider, vmLeft, leaves(vm("m"), func(r *run) { r.create(named("ToyVM", "m"), ""); stray(r); r.remove(named("ToyVM", "m")) })},
		"a zone":                    {byProvider, zoneLeft, leaves(east, func(*run) {})},
		"held by a step":            {passes, "a step gave Zone east the finalizer mine", leaves(east, patches(east, "metadata: {finalizers: [mine]}"))},
		"a label like an owner's":   {byProvider, zoneLeft, leaves(east, patches(east, "metadata: {labels: {app.kubernetes.io/managed-by: flux}}"))},
		"in a group":                {passes, "Zone east: it is still in use", leaves(east, func(r *run) { r.create(named("Group", "g"), "spec: {zones: [east]}") })},
		"a group of others":         {byProvider, zoneLeft, leaves(east, func(r *run) { r.create(named("Group", "g"), "spec: {zones: [west]}") })},
		"the provider is stopped":   {passes, "Zone east: toy was stopped", leaves(east, func(r *run) { r.stop(provider) })},
		"Cluster API alone is down": {byProvider, zoneLeft, leaves(east, func(r *run) { r.stop(core) })},
	})
}

// A fleet's deletion is judged at each of its writes, so each must cost little.
func TestDeletingAFleetCostsInProportionToIt(t *testing.T) {
	allocations := func(clusters int) float64 {
		var r *run
		play(t, func(played *run) {
			r = played
			r.change("addClusters", func() {
				for i := range clusters {
					name := fmt.Sprint("c", i)
					r.write(history.Create, infra(name), "status: {ready: true}")
					r.write(history.Create, cluster(name), "spec: {infrastructureRef: {name: "+name+"}}, status: {infrastructureReady: true}")
				}
			})
		})
		record := r.Record()
		return testing.AllocsPerRun(1, func() { _ = New(&r.header, r.cloud).Advance(record) })
	}
	if few, many := allocations(10), allocations(40); many > 6*few {
		t.Errorf("judging 10 clusters allocates %.0f times, and 40 clusters %.0f times", few, many)
	}
}

func TestNothingOutlivesTheClusters(t *testing.T) {
	port := history.Key{Kind: "CloudPort", Name: "p"}
	// holds has the cloud hold a port from before the clusters are deleted.
	holds := func(preexisting bool, then func(*run)) func(*run) {
		return func(r *run) {
			r.header.Provider.CloudKinds = []string{history.VMKind, port.Kind}
			r.web()
			r.Put(port, history.Object{"kind": port.Kind, "metadata": map[string]any{"name": port.Name}, history.Preexisting: preexisting})
			then(r)
		}
	}
	nothing := func(*run) {}
	const broken = "rule deletions-finish is broken by CloudPort p: after 31s, it is still in the cloud"
	checkVerdicts(t, map[string]verdictCase{
		"it stays":              {byProvider, broken, holds(false, nothing)},
		"it goes late":          {passes, "deletions-finish passed", holds(false, func(r *run) { r.after(20*time.Second, func() { r.Put(port, nil) }) })},
		"it was there before":   {passes, "deletions-finish passed", holds(true, nothing)},
		"a step deleted it all": {byProvider, broken, holds(false, func(r *run) { r.remove(cluster("web")); r.Put(infra("web"), nil) })},
		"a cluster stumbles on a step's edit": {passes, "deletions-finish skipped & CloudPort p: a step changed Secret web-login", holds(false, func(r *run) {
			r.create(named("Secret", "web-login"), "")
			r.patch(named("Secret", "web-login"), "data: {key: bad}")
			r.stuck = map[history.Key]bool{infra("web"): true}
			r.after(10*time.Second, func() { r.reconciled(infra("web"), time.Minute, "bad key") })
		})},
		"a cluster may stay": {passes, "deletions-finish skipped: CloudPort p: it may belong to Cluster web", holds(false, func(r *run) {
			r.patch(infra("web"), "metadata: {finalizers: [toy, mine]}")
		})},
	})
}
