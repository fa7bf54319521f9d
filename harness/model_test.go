package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/model"
)

const infraGroup = model.InfraGroup

var (
	clusterKind           = model.Kind{Group: model.CoreGroup, Name: "Cluster"}
	classKind             = model.Kind{Group: model.CoreGroup, Name: "ClusterClass"}
	machineDeploymentKind = model.Kind{Group: model.CoreGroup, Name: "MachineDeployment"}
	supervisorKind        = model.Kind{Group: "vmware." + infraGroup, Name: "VSphereCluster"}
	zoneKind              = model.Kind{Group: "topology.tanzu.vmware.com", Name: "Zone"}
	availabilityZoneKind  = model.Kind{Group: "topology.tanzu.vmware.com", Name: "AvailabilityZone"}
	govmomiKind           = model.Kind{Group: infraGroup, Name: "VSphereCluster"}
	deploymentZoneKind    = model.Kind{Group: infraGroup, Name: "VSphereDeploymentZone"}
	failureDomainKind     = model.Kind{Group: infraGroup, Name: "VSphereFailureDomain"}
	nutanixKind           = model.Kind{Group: infraGroup, Name: "NutanixCluster"}
	nutanixDomainKind     = model.Kind{Group: infraGroup, Name: "NutanixFailureDomain"}
	powerVSKind           = model.Kind{Group: infraGroup, Name: "IBMPowerVSCluster"}
)

// modelled applies the models of all the clouds.
func modelled(in model.Input) []model.Cluster {
	in.Model = cloud.Models(clouds)
	return model.Explain(in)
}

func knownKind(group, name string) (model.Kind, bool) {
	for _, k := range cloud.Models(clouds).Kinds() {
		if k.Group == group && k.Name == name {
			return k, true
		}
	}
	return model.Kind{}, false
}

// obj makes an object called NAME or NAMESPACE/NAME, with more metadata and more fields in flow style.
func obj(kind model.Kind, name, metadata, fields string) map[string]any {
	namespace := "a"
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	version := "v1beta2"
	if known, ok := knownKind(kind.Group, kind.Name); ok {
		version = known.Versions[len(known.Versions)-1]
	}
	text := fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: %s, namespace: %s, %s}, %s}", kind.Group, version, kind.Name, name, namespace, metadata, fields)
	var o map[string]any
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		panic(text + ": " + err.Error())
	}
	return o
}

type objects = []map[string]any

// pair is the Cluster web and its infrastructure cluster.
func pair(kind model.Kind, clusterSpec, clusterStatus, fields string) objects {
	return objects{
		obj(clusterKind, "web", "", fmt.Sprintf("spec: {infrastructureRef: {apiGroup: %s, kind: %s, name: web}, %s}, status: {%s}", kind.Group, kind.Name, clusterSpec, clusterStatus)),
		obj(kind, "web", "", fields),
	}
}

func govmomi(selector, status string) objects {
	return pair(govmomiKind, "", "", fmt.Sprintf("spec: {server: vc.invalid, failureDomainSelector: %s}, status: {%s}", selector, status))
}

// site is the deployment zone z and its failure domain. Later keys of spec override earlier ones.
func site(metadata, spec, status string) objects {
	return objects{
		obj(deploymentZoneKind, "z", metadata, "spec: {server: vc.invalid, failureDomain: z, placementConstraint: {resourcePool: p}, "+spec+"}, status: {"+status+"}"),
		obj(failureDomainKind, "z", "labels: {site: east}", ""),
	}
}

const (
	deleting = "deletionTimestamp: '2026-01-01T00:00:00Z'"
	ready    = "ready: true"
	listsZ   = "ready: true, failureDomains: [{name: z, controlPlane: true}]"
)

var (
	on  = map[string]bool{"NamespaceScopedZones": true}
	off = map[string]bool{"NamespaceScopedZones": false}
)

// digest is a cluster's answer on one line: +zone:Reason, -zone:Reason, findings, ~differences, and ? for each open question.
func digest(c model.Cluster) string {
	var words []string
	defect := func(d *model.Defect) string {
		if d == nil {
			return ""
		}
		return "(" + d.ID + ")"
	}
	if c.Undetermined {
		words = append(words, "undetermined")
	}
	for _, z := range c.Zones {
		words = append(words, map[bool]string{true: "+", false: "-"}[z.Included]+z.Name+":"+string(z.Reason))
	}
	for _, s := range c.Subnets {
		words = append(words, s.Name+"@"+s.Zone)
	}
	for _, f := range c.Findings {
		words = append(words, string(f.Reason)+defect(f.Defect))
	}
	for _, d := range c.Differences {
		words = append(words, "~"+string(d.Reason)+defect(d.Defect))
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + strings.Repeat("?", len(c.Unsettled)))
}

type example struct {
	name    string
	objects objects
	in      model.Input
	want    string
	// says is part of some message.
	says string
}

func examples() []example {
	with := slices.Concat[objects]
	one := func(kind model.Kind, name, metadata, fields string) objects {
		return objects{obj(kind, name, metadata, fields)}
	}
	supervisor := pair(supervisorKind, "", "", "")
	zone, availability := one(zoneKind, "z", "", ""), one(availabilityZoneKind, "az", "", "")
	nutanix := func(status string) objects {
		return pair(nutanixKind, "", "", "spec: {controlPlaneFailureDomains: [{name: z}]}, status: {"+status+"}")
	}
	powerVS := func(name, subnets string) objects {
		return one(powerVSKind, name, "annotations: {powervs.cluster.x-k8s.io/create-infra: 'true'}", "spec: {vpc: {region: eu-de}, vpcSubnets: "+subnets+"}")
	}
	class := func(name, more string) objects {
		return with(one(classKind, name, "", "spec: {infrastructure: {templateRef: {apiVersion: "+infraGroup+"/v1beta2, kind: VSphereClusterTemplate, name: t}}, "+more+"}"),
			one(model.Kind{Group: infraGroup, Name: "VSphereClusterTemplate"}, "t", "", "spec: {template: {spec: {server: vc.invalid, failureDomainSelector: {}}}}"))
	}
	topology := one(clusterKind, "web", "", "spec: {topology: {classRef: {name: c}, workers: {machineDeployments: [{name: md, class: w}]}}}")
	unready := "ready: false, v1beta2: {conditions: [{type: Ready, status: 'False'}, {type: PlacementConstraintReady, status: 'False', reason: ResourcePoolNotFound, message: pool p is misconfigured}]}"
	outage := `ready: true, conditions: [{type: FailureDomainsValidated, status: 'False', message: 'failed to validate the failure domain "z" configuration: internal error'}]`
	return []example{
		{"selected", with(govmomi("{}", ""), site("", "", ready)), model.Input{}, "+z:Selected", ""},
		{"no status", with(govmomi("{}", ""), site("", "", "")), model.Input{}, "+z:ReadinessUnknown ?", "Only vCenter"},
		{"no selector", with(govmomi("null", ""), site("", "", ready)), model.Input{}, "-z:NoSelector NoSelector", ""},
		{"matchLabels forgotten", with(govmomi("{site: east}", ""), site("", "", ready)), model.Input{}, "undetermined -z:InvalidSelector InvalidSelector ?", "site"},
		{"no match", with(govmomi("{matchLabels: {site: west}}", ""), site("labels: {site: north}", "", "")), model.Input{}, "-z:SelectorMismatch NoMatch", "it has site=north"},
		{"wrong kind", with(govmomi("{matchLabels: {site: east}}", ""), site("", "", "")), model.Input{}, "-z:LabelOnWrongKind NoMatch LabelOnWrongKind", "vspheredeploymentzone z site=east"},
		{"excluded by its own label", with(govmomi("{matchExpressions: [{key: old, operator: DoesNotExist}]}", ""), site("labels: {old: x}", "", "")), model.Input{}, "-z:SelectorMismatch NoMatch", ""},
		{"other server", with(govmomi("{}", ""), site("", "server: other.invalid", "")), model.Input{}, "-z:OtherServer NoMatch", ""},
		{"scheme and port", with(govmomi("{}", ""), site("", "server: 'https://vc.invalid:443'", "")), model.Input{}, "-z:ServerNearMiss NoMatch ServerNearMiss", "the scheme and the port"},
		{"short name", with(govmomi("{}", ""), site("", "server: VC", "")), model.Input{}, "-z:ServerNearMiss NoMatch ServerNearMiss", "the domain"},
		{"not ready", with(govmomi("{}", ""), site("", "", unready)), model.Input{}, "-z:NotReady AllZonesUnready(all-zones-unready-is-silent) NotReady", "ResourcePoolNotFound: pool p"},
		{"the cloud outranks status", with(govmomi("{}", ""), site("", "", unready)), model.Input{Cloud: &model.Cloud{}}, "+z:Selected", ""},
		{"dangling", with(govmomi("{}", ""), site("", "failureDomain: gone", "")), model.Input{}, "+z:FailureDomainMissing FailureDomainMissing(dangling-zone-published) ProvisioningBlocked", ""},
		{"failure domains forbidden", with(govmomi("{}", ""), site("", "", ready)[:1]), model.Input{Unread: []string{"VSphereFailureDomain"}}, "+z:Selected ?", ""},
		{"no pool", with(govmomi("{}", ""), site("", "placementConstraint: {}", ready)), model.Input{}, "+z:NoResourcePool NoResourcePool(placement-needs-resource-pool)", ""},
		{"workers only", with(govmomi("{}", ""), site("", "controlPlane: false", ready)), model.Input{}, "+z:WorkersOnly NoControlPlaneDomain", ""},
		{"held", with(govmomi("{}", ""), site(deleting, "", ready)), model.Input{}, "+z:MarkedForDeletion MarkedForDeletion(deleting-zone-still-offered)", ""},
		{"selector removed", with(govmomi("null", listsZ), site("", "", ready)), model.Input{}, "-z:NoSelector NoSelector ~DomainsDiffer(selector-removal-keeps-domains)", ""},
		{"stale condition", govmomi("{}", "ready: true, conditions: [{type: FailureDomainsReady, status: 'False'}]"), model.Input{}, "NoZones ~ConditionDisagrees(stale-failure-domains-condition)", ""},
		{"stale list is no known defect", govmomi("{}", listsZ), model.Input{}, "NoZones ~DomainsDiffer", ""},
		{"v1beta1 status", with(govmomi("{}", "ready: true, failureDomains: {z: {controlPlane: false}}"), site("", "", ready)), model.Input{}, "+z:Selected ~ControlPlaneFlag", ""},
		{"unknown worker domain", with(govmomi("{}", ""), site("", "", ready), one(machineDeploymentKind, "md", "", "spec: {clusterName: web, template: {spec: {failureDomain: zz}}}")), model.Input{}, "+z:Selected UnknownWorkerDomain", "as if it named none"},

		{"gate on", with(supervisor, zone, availability, one(zoneKind, "b/far", "", ""), one(zoneKind, "old", deleting, "")), model.Input{Gates: on}, "-az:GateOn -far:OtherNamespace -old:MarkedForDeletion +z:Selected", ""},
		{"gate off", with(supervisor, zone, availability), model.Input{Gates: off}, "+az:Selected -z:GateOff GateOff", ""},
		{"gate unknown", with(pair(supervisorKind, "", "", "status: {"+listsZ+"}"), zone), model.Input{}, "-z:GateOff NoZones ~DomainsDiffer ?", ""},
		{"gate from the manager", with(supervisor, zone, one(model.DeploymentKind, "capv-controller-manager", "", "spec: {template: {spec: {containers: [{args: ['--feature-gates=A=false,NamespaceScopedZones=true,B=false']}]}}}")), model.Input{}, "+z:Selected", ""},
		{"availability zone missed", with(pair(supervisorKind, "", "", "status: {ready: true}"), availability), model.Input{Gates: off}, "+az:Selected ~DomainsDiffer(availability-zones-not-watched)", ""},
		{"an older zone was never missed", with(supervisor[:1], one(supervisorKind, "web", "creationTimestamp: '2026-02'", "status: {ready: true}"), one(availabilityZoneKind, "az", "creationTimestamp: '2026-01'", "")), model.Input{Gates: off}, "+az:Selected ~DomainsDiffer", ""},
		{"there never was a selector", one(govmomiKind, "web", "generation: 1", "status: {"+listsZ+"}"), model.Input{}, "NoSelector ~DomainsDiffer ?", ""},
		{"paused", with(pair(supervisorKind, "paused: true", "", "status: {ready: true}"), availability), model.Input{Gates: off}, "+az:Selected Paused ~DomainsDiffer", ""},
		{"unpause missed", with(pair(supervisorKind, "", "", "status: {ready: true, conditions: [{type: Paused, status: 'True'}]}"), zone), model.Input{Gates: on}, "+z:Selected ~DomainsDiffer(unpause-not-watched) ~ConditionDisagrees(unpause-not-watched)", ""},
		{"not provisioned", with(pair(supervisorKind, "", "phase: Provisioning", "status: {failureDomains: [{name: z, controlPlane: true}]}"), zone), model.Input{Gates: on}, "+z:Selected NotProvisioned", ""},
		{"not copied", with(pair(supervisorKind, "", "phase: Provisioned", "status: {"+listsZ+"}"), zone), model.Input{Gates: on}, "+z:Selected ~ClusterDisagrees", ""},
		{"infrastructure missing", supervisor[:1], model.Input{}, "undetermined InfrastructureMissing ?", ""},
		{"another provider", pair(model.Kind{Group: infraGroup, Name: "AWSCluster"}, "", "", ""), model.Input{}, "undetermined ?", "AWSCluster"},

		{"class elsewhere", with(topology, class("shared/c", "")), model.Input{}, "undetermined ClassNotFound ?", "spec.topology.classRef.namespace to shared"},
		{"class template", with(topology, class("c", "workers: {machineDeployments: [{class: w, failureDomain: zz}]}"), site("", "", ready)), model.Input{}, "+z:Selected UnknownWorkerDomain", ""},
		{"class patches", with(topology, class("c", "patches: [{external: {generatePatchesExtension: g}}]"), site("", "", ready)), model.Input{}, "undetermined ?", "external"},

		{"Prism not asked", with(nutanix(""), one(nutanixDomainKind, "z", "", ""), one(nutanixDomainKind, "spare", "", "")), model.Input{}, "-spare:NotReferenced +z:ReadinessUnknown ?", ""},
		{"Prism refused", with(nutanix(`ready: true, conditions: [{type: FailureDomainsValidated, status: 'False', message: 'failed to validate the failure domain "z" configuration: failed to retrieve subnet by name s'}]`), one(nutanixDomainKind, "z", "", "")), model.Input{}, "-z:Invalid Invalid", "replace it"},
		{"Prism was down", with(nutanix(outage), one(nutanixDomainKind, "z", "", "")), model.Input{}, "-z:Invalid Invalid(prism-error-not-retried)", ""},
		{"Prism is back", with(nutanix(outage), one(nutanixDomainKind, "z", "", "")), model.Input{Cloud: &model.Cloud{}}, "+z:Selected ~DomainsDiffer(prism-error-not-retried) ~ConditionDisagrees(prism-error-not-retried)", ""},
		{"domain missing", nutanix("ready: true, conditions: [{type: FailureDomainsValidated, status: 'True'}]"), model.Input{}, "-z:NotFound NotFound ~ConditionDisagrees", ""},
		{"domain elsewhere", with(nutanix(""), one(nutanixDomainKind, "b/z", "", "")), model.Input{}, "-z:OtherNamespace OtherNamespace", ""},
		{"inline", pair(nutanixKind, "", "", "spec: {failureDomains: [{name: z, controlPlane: true}]}"), model.Input{}, "+z:Inline", ""},

		{"default subnets", powerVS("p", "[]"), model.Input{}, "p-vpcsubnet-eu-de-1@eu-de-1 p-vpcsubnet-eu-de-2@eu-de-2 p-vpcsubnet-eu-de-3@eu-de-3 ??", ""},
		{"a later release", one(powerVSKind, "p", "", "spec: {topology: LoadBalancer, vpc: {type: Provision, region: eu-es}}"), model.Input{}, "undetermined ?", "spec.topology"},
		{"region unset", one(powerVSKind, "p", "annotations: {powervs.cluster.x-k8s.io/create-infra: 'true'}", "spec: {vpc: {region: '${R}'}}"), model.Input{Templates: true}, "undetermined ?", "${R}"},
		{"subnets by index", powerVS("p", "[{id: i}, {name: s}, {name: t, zone: eu-de-1}, {}]"), model.Input{}, "i@ s@eu-de-2 t@eu-de-1 p-vpcsubnet-3@eu-de-1 ??", ""},
		{"subnet surprises", with(powerVS("p", "[{name: s, cidr: 10.0.0.0/28}]"), powerVS("q", "[{name: s}]")), model.Input{}, "s@eu-de-1 CIDRIgnored(subnet-cidr-ignored) SubnetNameShared(subnet-adopted-across-vpcs) ??", "a/q"},
	}
}

func TestModel(t *testing.T) {
	for _, e := range examples() {
		t.Run(e.name, func(t *testing.T) {
			e.in.Objects = e.objects
			c := modelled(e.in)[0]
			all, _ := json.Marshal(c)
			if got := digest(c); got != e.want || !strings.Contains(string(all), e.says) {
				t.Errorf("got  %s\nwant %s, saying %q\n%s", got, e.want, e.says, all)
			}
		})
	}
}

// Only Prism's word that something is missing may lead to advice that replaces a domain, or the Machines in it.
func TestAdviceAfterAFailedCallIsSafe(t *testing.T) {
	for _, complaint := range []string{
		"rate limit exceeded: 429", "failed to get subnet with UUID 1: rate limit exceeded", "401 Unauthorized", "x509: certificate has expired",
		"context deadline exceeded", "EOF", "resource not found: no such route",
	} {
		status := `ready: true, conditions: [{type: FailureDomainsValidated, status: 'False', message: 'failed to validate the failure domain "z" configuration: ` + complaint + `'}]`
		c := modelled(model.Input{Objects: append(pair(nutanixKind, "", "", "spec: {controlPlaneFailureDomains: [{name: z}]}, status: {"+status+"}"),
			obj(nutanixDomainKind, "z", "", ""), obj(machineDeploymentKind, "md", "", "spec: {clusterName: web, template: {spec: {failureDomain: z}}}"))})[0]
		if digest(c) != "-z:Invalid Invalid(prism-error-not-retried)" || strings.Contains(c.Zones[0].Fix, "replace") {
			t.Errorf("%s: got %+v", complaint, c)
		}
	}
}

func TestTrimmingChangesNoAnswer(t *testing.T) {
	for i, e := range examples() {
		e.in.Objects = examples()[i].objects
		want := modelled(e.in)
		for _, o := range e.in.Objects {
			if kind, ok := knownKind(model.Group(fmt.Sprint(o["apiVersion"])), fmt.Sprint(o["kind"])); ok {
				kind.Trim(o)
			}
		}
		if got := modelled(e.in); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", e.name, got, want)
		}
	}
}

func TestOrderOfObjectsDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, e := range examples() {
		e.in.Objects = e.objects
		want := modelled(e.in)
		for range 5 {
			random.Shuffle(len(e.objects), func(i, j int) { e.objects[i], e.objects[j] = e.objects[j], e.objects[i] })
			if got := modelled(e.in); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %+v, want %+v", e.name, got, want)
			}
		}
	}
}

// Any field may be missing or of any type, and the answer still agrees with itself.
func TestDamagedObjects(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var damage func(value any) any
	damage = func(value any) any {
		if random.IntN(12) == 0 {
			return []any{nil, "x", true, int64(1), []any{nil}, map[string]any{}}[random.IntN(6)]
		}
		fields, ok := value.(map[string]any)
		if !ok {
			return value
		}
		out := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			out[name] = damage(fields[name])
		}
		return out
	}
	for _, e := range examples() {
		for range 40 {
			e.in.Objects = nil
			for _, o := range e.objects {
				damaged, _ := damage(o).(map[string]any)
				e.in.Objects = append(e.in.Objects, damaged)
			}
			for _, c := range modelled(e.in) {
				for _, z := range c.Zones {
					if z.Included != slices.Contains(c.FailureDomains, z.Name) || z.Reason == "" || z.Message == "" {
						t.Fatalf("%s: %+v", e.name, c)
					}
				}
			}
		}
	}
}

func TestForeignZonesAreBoundedButCanBeAskedAbout(t *testing.T) {
	all := append(pair(supervisorKind, "", "", ""), obj(zoneKind, "old", deleting, ""))
	for i := range 50 {
		all = append(all, obj(zoneKind, fmt.Sprintf("b/z%02d", i), "", ""))
	}
	if c := modelled(model.Input{Objects: all, Gates: on})[0]; len(c.Zones) != 1+20 || c.OmittedZones != 50-20 {
		t.Errorf("got %d verdicts, and %d omitted", len(c.Zones), c.OmittedZones)
	}
	want := []string{
		"old should be left out: it is marked for deletion.",
		"z49 should be left out: it is in namespace b, and the cluster sees only those in a.",
		"none should be left out: there is no such zone.",
	}
	if got := cloud.Models(clouds).Why(all, on, "a", "web", []string{"old", "z49", "none"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
