package steps

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// rule is a standing rule. judge returns its breaches, or a notJudged that says why it does not apply.
type rule struct {
	name, doc string
	judge     func(*ending, context.Context) ([]check.Breach, error)
}

// rules are judged in this order, until one is broken. The last deletes what the others read.
var rules = []rule{
	{"domains-stay", "A failure domain that stays eligible never leaves a list.", onLists(check.Past.DomainsStay)},
	{"domains-eligible", "A failure domain that was never eligible never enters a list.", onLists(check.Past.DomainsEligible)},
	{"control-plane-flag", "Each failure domain's controlPlane is right in every version of a list.", onLists(check.Past.ControlPlaneFlags)},
	{"zones-watched", "A list follows a zone because of a watch, and not because a timer ran out.", (*ending).zonesWatched},
	{"vms-placed", "A VM lies where its Machine says, and has all that its zone gives it.", (*ending).vmsPlaced},
	{"rbac-suffices", "No manager is refused by RBAC.", (*ending).rbacSuffices},
	{"claims-last", "The last claim about each subject, with no change after it, is still true at the end.", (*ending).claimsLast},
	{"status-settles", "In the end, each cluster's lists and conditions agree with its zones.", (*ending).statusSettles},
	{"writes-stop", "A settled cluster gets no writes.", (*ending).writesStop},
	{"deletions-finish", "The scenario's clusters and zones can be deleted, and leave no VM.", (*ending).deletionsFinish},
}

func ruleWords() []scenario.Rule {
	words := make([]scenario.Rule, len(rules))
	for i, r := range rules {
		words[i] = scenario.Rule{Name: r.name, Doc: r.doc}
	}
	return words
}

// notJudged is why a rule does not apply to a scenario.
type notJudged string

func (n notJudged) Error() string { return string(n) }

const (
	noModel     notJudged = "the provider's failure domains are not modelled"
	disturbed   notJudged = "a step began a fault or stopped a manager"
	stillAtWork notJudged = "the managers were still at work"
)

func onLists(find func(check.Past) []check.Breach) func(*ending, context.Context) ([]check.Breach, error) {
	return func(e *ending, _ context.Context) ([]check.Breach, error) {
		if !e.past.Model.Predicts() {
			return nil, noModel
		}
		return find(e.past), nil
	}
}

func (e *ending) zonesWatched(ctx context.Context) ([]check.Breach, error) {
	if e.disturbed() || !e.crashes.last().IsZero() {
		return nil, disturbed
	} else if e.inCloud(e.Definition.ZoneKind()) {
		return nil, notJudged("the zones exist only in the cloud, which cannot be watched")
	}
	runs := slices.DeleteFunc(e.activity.own.Runs(), func(r history.Reconcile) bool { return r.Manager != e.Definition.Family })
	return onLists(func(p check.Past) []check.Breach { return p.Polled(runs, e.activity.others.Busy(p.Until)) })(e, ctx)
}

func (e *ending) vmsPlaced(context.Context) ([]check.Breach, error) {
	if !e.inCloud(history.VMKind) {
		return nil, notJudged("the provider has no cloud with VMs")
	}
	return e.past.Placements(check.Locator{Locate: e.Definition.Plugin.Locate}), nil
}

var aboutRBAC = regexp.MustCompile(`Role(Binding)?\b|ServiceAccount|CustomResourceDefinition`)

func (e *ending) rbacSuffices(context.Context) (breaches []check.Breach, _ error) {
	if e.Scenario.Needs.Disposable && e.changesMention(aboutRBAC) {
		return nil, notJudged("a step changed RBAC or a CRD")
	}
	for _, denial := range e.Denials() {
		breaches = append(breaches, check.Breach{At: e.past.Until, Row: check.Row{Subject: "a manager", State: "refused", Note: denial}})
	}
	return breaches, nil
}

// met is a claim that has been found true since the last change.
type met struct {
	*scenario.Expect
	// at is when it became true.
	at time.Time
}

func (e *ending) claimsLast(ctx context.Context) (breaches []check.Breach, _ error) {
	if e.faults != nil {
		return nil, notJudged("a fault was in progress")
	} else if !e.idle {
		return nil, stillAtWork
	}
	seen := map[string]bool{}
	var progress time.Time
	for _, claim := range slices.Backward(e.last.met) {
		subject := fmt.Sprint(claim.Claims[0].Key, claim.Cluster, claim.Namespace)
		if claim.Object != nil {
			subject = claim.Object.String()
		}
		condition, err := e.condition(ctx, claim.Expect)
		if err != nil {
			return nil, err
		}
		// A state on the way to what a later step waited for was meant to pass. A list of failure domains never is.
		_, lasting := condition.(check.FailureDomains)
		passing := !lasting && progress.After(claim.at) && !condition.Eval(e.past.At(progress)).OK
		if finding := condition.Eval(e.past.Latest()); !seen[subject] && !passing && !finding.OK {
			for _, row := range finding.Rows {
				if row.Note != "" {
					row.Note = fmt.Sprintf("line %d, %q, is no longer true: %s", claim.At.Line, claim.Summary(), row.Note)
					breaches = append(breaches, check.Breach{At: e.history.Written(), Row: row})
				}
			}
		}
		seen[subject], progress = true, history.Latest(progress, claim.at)
	}
	return breaches, nil
}

func (e *ending) statusSettles(ctx context.Context) (breaches []check.Breach, _ error) {
	if !e.past.Model.Predicts() {
		return nil, noModel
	}
	settled := check.Settled{Past: e.past}
	finding := settled.Eval(e.past.Latest())
	if !finding.OK && e.disturbed() {
		return nil, disturbed
	} else if !finding.OK {
		return e.bounded(ctx, settled, scenario.DefaultWithin, 0)
	}
	for _, row := range finding.Rows {
		breaches = append(breaches, check.Breach{At: e.past.Until, Row: row})
	}
	return breaches, nil
}

func (e *ending) writesStop(ctx context.Context) (breaches []check.Breach, err error) {
	switch {
	case e.idle:
		return nil, nil
	case e.disturbed():
		return nil, disturbed
	case e.Scenario.Needs.Kubeadm:
		return nil, stillAtWork
	}
	for _, key := range slices.Concat(e.past.OfKind(e.Definition.InfrastructureKind()), e.past.OfKind(capi.ClusterKind)) {
		if object := e.past.Latest().Get(key); breaches == nil && err == nil && capi.Provisioned(object) && !object.Deleting() {
			breaches, err = e.bounded(ctx, check.Quiet{Choice: check.Choice{Scope: history.Scope(key)}}, scenario.DefaultWithin, lull)
		}
	}
	return breaches, err
}

// hindersDeletion matches what a step can write that rightly keeps a cluster, a VM or a zone from going.
var hindersDeletion = regexp.MustCompile(`finalizers|paused|managed-by|hook\.machine|"kind":"(\w*VirtualMachine|\w+VM|Machine|\w+Identity|\w+Metro(Site)?|Namespace)"`)

func (e *ending) deletionsFinish(ctx context.Context) ([]check.Breach, error) {
	view, infrastructureKind := e.past.Latest(), e.Definition.InfrastructureKind()
	var clusters, zones check.Gone
	for _, key := range e.past.OfKind(capi.ClusterKind) {
		if cluster := view.Get(key); cluster != nil && !capi.Provisioned(cluster) {
			return nil, notJudged(key.String() + " was not provisioned")
		}
		infrastructure := history.Scope{Kind: infrastructureKind, Namespace: key.Namespace, Name: view.Last(key).Text("spec", "infrastructureRef", "name")}
		clusters = append(clusters, history.Scope(key), infrastructure)
	}
	within := scenario.DefaultWithin
	if e.Scenario.Needs.Kubeadm && e.inCloud(history.VMKind) {
		within, clusters = cleanUpTimeout, append(clusters, history.Scope{Kind: history.VMKind})
	}
	switch {
	case e.Definition.Cloud == "" || e.Definition.Plugin.SlowToDelete:
		return nil, notJudged("the provider has no cloud, or takes minutes to delete a cluster")
	case e.knownBug:
		return nil, notJudged("a known bug has left its mark")
	case e.disturbed() || e.cloudChanged:
		return nil, notJudged("a step disturbed the cloud or a manager")
	case e.changesMention(hindersDeletion) || e.withdrew():
		return nil, notJudged("a step may have held an object back, or taken away what its deletion needs")
	}
	e.yield()
	e.final = e.past.Record
	if err := e.deleteClusters(ctx); err != nil {
		return nil, err
	}
	e.Changed("the clusters were deleted")
	if breaches, err := e.bounded(ctx, clusters, within+time.Duration(len(clusters)/2)*time.Second, 0); breaches != nil || err != nil {
		return breaches, err
	}
	for _, targets := range e.zones {
		zone := targets[len(targets)-1]
		zones = append(zones, history.Scope(zone.key()))
		if err := cmp.Or(e.setHold(ctx, zone, false), e.remove(ctx, zone)); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	e.Changed("the zones were deleted")
	return e.bounded(ctx, zones, scenario.DefaultWithin+time.Duration(len(zones))*time.Second, 0)
}
