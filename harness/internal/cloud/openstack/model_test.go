package openstack

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/explain"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
)

const webCluster = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: web, namespace: ns},
  spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackCluster, name: web}}}`

func infrastructure(metadata, fields string) string {
	return "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackCluster, metadata: {name: web, namespace: ns, " + metadata + "}, " + fields + "}"
}

func TestExplain(t *testing.T) {
	const (
		zones = `
---
{apiVersion: simctl/v1, kind: CloudZone, metadata: {name: a}}
---
{apiVersion: simctl/v1, kind: CloudZone, metadata: {name: b}, spec: {available: true}}
---
{apiVersion: simctl/v1, kind: CloudZone, metadata: {name: c}, spec: {available: false}}`
		listsAB = "status: {ready: true, failureDomains: {a: {controlPlane: true}, b: {controlPlane: true}}}"
		pool    = `
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: md, namespace: ns}, spec: {clusterName: web, template: {spec: {failureDomain: c}}}}`
	)
	// The answer is +zone:Reason or -zone:Reason, then findings, ~differences, and a ? for each open question.
	for text, want := range map[string]string{
		infrastructure("", "") + zones:                                                                                   "+a:Selected +b:Selected -c:Unavailable",
		infrastructure("", "") + zones + pool:                                                                            "+a:Selected +b:Selected -c:Unavailable UnknownWorkerDomain",
		infrastructure("", "spec: {controlPlaneOmitAvailabilityZone: true}") + zones:                                     "+a:WorkersOnly +b:WorkersOnly -c:Unavailable",
		infrastructure("", "spec: {controlPlaneAvailabilityZones: [b]}") + zones:                                         "+a:WorkersOnly +b:Selected -c:Unavailable",
		infrastructure("", "spec: {controlPlaneAvailabilityZones: [b], controlPlaneOmitAvailabilityZone: true}") + zones: "+a:WorkersOnly +b:Selected -c:Unavailable ConflictingFields",
		infrastructure("", "spec: {controlPlaneAvailabilityZones: [c, d]}") + zones:                                      "+a:WorkersOnly +b:WorkersOnly -c:Unavailable -d:NotFound Unavailable NotFound NoControlPlaneDomain",
		infrastructure("", "status: {ready: true, failureDomains: {c: {}}}") + zones:                                     "+a:Selected +b:Selected -c:Unavailable ~DomainsDiffer",

		infrastructure("", "spec: {controlPlaneAvailabilityZones: [b]}"):              "undetermined +b:ReadinessUnknown ?",
		infrastructure("", listsAB):                                                   "+a:Selected +b:Selected ?",
		infrastructure("", "status: {ready: true}"):                                   "NoZones ?",
		infrastructure("", "spec: {controlPlaneAvailabilityZones: [b, c]}, "+listsAB): "+a:WorkersOnly +b:Selected -c:Unavailable Unavailable ~ControlPlaneFlag ?",

		infrastructure("", "spec: {controlPlaneAvailabilityZones: ['${NO_SUCH_ZONE}']}") + zones: "undetermined ?",
		infrastructure("annotations: {cluster.x-k8s.io/managed-by: other}", "") + zones:          "undetermined ?",
		infrastructure("", "spec: {controlPlaneAvailabilityZones: a}"):                           "spec.controlPlaneAvailabilityZones must be a list",
	} {
		report, err := explain.Run(t.Context(), capo, explain.Options{Paths: []string{"-"}, Stdin: strings.NewReader(webCluster + "\n---\n" + text)})
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", text, err)
			}
			continue
		}
		c := report.Clusters[0]
		var words []string
		if c.Undetermined {
			words = append(words, "undetermined")
		}
		for _, z := range c.Zones {
			words = append(words, map[bool]string{true: "+", false: "-"}[z.Included]+z.Name+":"+string(z.Reason))
		}
		for _, f := range c.Findings {
			words = append(words, string(f.Reason))
		}
		for _, d := range c.Differences {
			words = append(words, "~"+string(d.Reason))
		}
		if got := strings.TrimSpace(strings.Join(words, " ") + " " + strings.Repeat("?", len(c.Unsettled))); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

// Each word of a script comes ten seconds before the next, or a tenth of one if it ends in !.
// +a and -a add and remove a zone of the cloud, and =ab is a write to the OpenStackCluster, which then lists a and b.
func TestOnlyAWriteObligesCAPOToHaveSeenAZone(t *testing.T) {
	for script, settled := range map[string]bool{
		"+a =a":           true,
		"+a =a +b -a":     true,
		"+a =a +b =ab":    true,
		"+a =a +b! =a":    true,
		"+a +b! +c! =ab":  true,
		"+a =a +b =a":     false,
		"+a =a -a =a":     false,
		"+a +b +c! =a":    false,
		"+a =ab":          false,
		"+a =a +b =a -b!": false,
	} {
		now := time.Unix(1000, 0)
		version := func(text string) history.Version {
			var object history.Object
			if err := yaml.Unmarshal([]byte(text), &object); err != nil {
				t.Fatal(err)
			}
			return history.Version{Key: object.Key(), At: now, Object: object}
		}
		versions := []history.Version{version(webCluster)}
		for word := range strings.FieldsSeq(script) {
			word, hurried := strings.CutSuffix(word, "!")
			next := history.Version{Key: history.Key{Kind: history.ZoneKind, Name: word[1:]}, At: now}
			switch word[0] {
			case '+':
				next.Object = history.CloudZone(word[1:], true)
			case '=':
				var domains string
				for _, name := range word[1:] {
					domains += fmt.Sprintf("%c: {controlPlane: true}, ", name)
				}
				next = version(infrastructure("", "status: {failureDomains: {"+domains+"}}"))
			}
			versions, now = append(versions, next), now.Add(map[bool]time.Duration{true: time.Second / 10, false: 10 * time.Second}[hurried])
		}
		past := judge.Past{
			Record: history.NewRecord(now, versions), Model: capo, InfrastructureKind: clusterKind.Name,
			Zones: []history.Scope{{Kind: history.ZoneKind}}, Gates: func(time.Time) map[string]bool { return nil },
		}
		if finding := past.Settled().Eval(past.Latest()); finding.OK != settled {
			t.Errorf("%s: got %+v", script, finding)
		}
	}
}
