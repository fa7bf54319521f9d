package env

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestReconcilesAreReadFromBothKindsOfLog(t *testing.T) {
	const (
		head     = `I1226 08:54:10.800911   14375 controller.go:495] `
		text     = ` controller="cluster" controllerGroup="cluster.x-k8s.io" controllerKind="Cluster" Cluster="sim-a/web" reconcileID="7b74"`
		klogJSON = `{"ts":1767000000000.123,"logger":"setup.VSphereClusterReconciler.controller","caller":"controller/controller.go:497","msg":`
		fields   = `,"controller":"cluster","Cluster":{"name":"web","namespace":"sim-a"},"namespace":"sim-a","name":"web","reconcileID":"7b74","v":5}`
		stamp    = "2026-12-26T08:50:41Z\t"
		json     = "\t" + `{"controller": "c", "controllerKind": "NutanixCluster", "namespace": "sim-a", "name": "web", "reconcileID": "0e1c"`
	)
	for name, c := range map[string]struct {
		begin  string
		end    []string
		again  time.Duration
		failed bool
	}{
		"success":       {head + `"Reconciling"` + text, []string{head + `"Reconciling Machines"` + text, head + `"Reconcile successful"` + text}, 0, false},
		"rate limit":    {head + `"Reconciling"` + text, []string{head + `"Reconcile done, requeueing after 812.5ms"` + text}, 812500 * time.Microsecond, false},
		"error":         {head + `"Reconciling"` + text, []string{head + `"Reconciler error" err="no \"Reconciling\" here"` + text}, time.Second, true},
		"long error":    {head + `"Reconciling"` + text, []string{head + `"Reconciler error" err=<`, "\tone", "\ttwo", " >" + text}, time.Second, true},
		"zap's requeue": {stamp + "LEVEL(-5)\tReconciling" + json + "}", []string{stamp + "LEVEL(-5)\tReconcile done, requeueing after 1m0s" + json + "}"}, time.Minute, false},
		"zap's error":   {stamp + "LEVEL(-5)\tReconciling" + json + "}", []string{stamp + "ERROR\tReconciler error" + json + `, "error": "x"}`}, time.Second, true},
		"klog's JSON":   {klogJSON + `"Reconciling"` + fields, []string{klogJSON + `"Reconciling Machines"` + fields, klogJSON + `"Reconcile done, requeueing after 812.5ms"` + fields}, 812500 * time.Microsecond, false},
		"zap's JSON": {`{"level":"Level(-5)","msg":"Reconciling","controller":"c","namespace":"sim-a","reconcileID":"1"}`,
			[]string{`{"level":"Level(-5)","msg":"Reconcile successful","controller":"c","namespace":"sim-a","reconcileID":"1"}`}, 0, false},
	} {
		var r reconciles
		began, ended := time.Unix(1, 0), time.Unix(2, 0)
		first, ok := r.read([]byte(c.begin), began)
		if !ok || first.Object.Namespace != "sim-a" || first.Controller == "" || !first.Ended.IsZero() {
			t.Errorf("%s begins with %+v", name, first)
		}
		for i, line := range c.end {
			want := history.Reconcile{Controller: first.Controller, Object: first.Object, Began: began, Ended: ended, Again: c.again, Failed: c.failed}
			want.Error = map[string]string{"error": `no "Reconciling" here`, "long error": "one two", "zap's error": "x"}[name]
			if got, ok := r.read([]byte(line), ended); ok != (i == len(c.end)-1) || ok && got != want {
				t.Errorf("%s: %q gives %+v, %t", name, line, got, ok)
			}
		}
	}
}
