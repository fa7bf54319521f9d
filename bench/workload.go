package main

import (
	"context"
	"fmt"
	"strings"
)

// The zone scenario is written three times: here for simctl, in kuttl.go and in
// client.go. Each makes the same writes and waits for the same states.

// The baselines neither wait for idle managers nor delete their clusters, so these scenarios do not.
const scenarioHeader = `---
apiVersion: simctl/v1
kind: Scenario
name: %s
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
waive: {deletions-finish: The baselines delete nothing.}
steps:
`

const zoneSteps = `  - addZones: {names: [zone-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1], within: 2m}
  - addZones: {names: [zone-2]}
    immediately: true
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 2m}
  - deleteZones: {names: [zone-1]}
    immediately: true
  - expect: {cluster: web, failureDomains: [zone-2], within: 2m}
`

// zoneScenarios writes a file with copies of the zone scenario.
func (b *bench) zoneScenarios(copies int) (string, error) {
	var out strings.Builder
	for i := range copies {
		fmt.Fprintf(&out, scenarioHeader+zoneSteps, fmt.Sprint("zones-", i))
	}
	return b.write(fmt.Sprintf("zones-%d.yaml", copies), out.String())
}

// fleetScenario writes a scenario whose last steps see each of many clusters follow one new zone.
func (b *bench) fleetScenario(clusters int) (string, error) {
	var out strings.Builder
	each := func(step string) {
		for i := range clusters {
			fmt.Fprintf(&out, "  - "+step+"\n", i)
		}
	}
	fmt.Fprintf(&out, scenarioHeader+"  - addZones: {names: [zone-1]}\n", "fleet")
	each("addCluster: {name: web-%d}")
	each("expect: {cluster: web-%d, failureDomains: [zone-1], within: 10m}")
	out.WriteString("  - addZones: {names: [zone-2]}\n")
	each("expect: {cluster: web-%d, failureDomains: [zone-1, zone-2], within: 10m}")
	return b.write(fmt.Sprintf("fleet-%d.yaml", clusters), out.String())
}

// warmUp runs the zone scenario before a row's first round, so that no round pays for a build.
func (b *bench) warmUp(ctx context.Context) (file string, err error) {
	if file, err = b.zoneScenarios(1); err == nil && b.round == 0 {
		_, err = output(command(ctx, b.simctl, "run", file, "--artifacts", b.artifacts()))
	}
	return file, err
}

// The objects that simctl creates for the zone scenario, as fixtures/providers/capv-supervisor.yaml gives them.
const (
	machineClassYAML = `apiVersion: vmoperator.vmware.com/v1alpha5
kind: VirtualMachineClass
metadata: {name: best-effort}
spec: {hardware: {cpus: 2, memory: 4Gi}}
`
	zoneYAML = `apiVersion: topology.tanzu.vmware.com/v1alpha1
kind: Zone
metadata: {name: %[1]s}
spec:
  availabilityZoneReference: {apiVersion: topology.tanzu.vmware.com/v1alpha1, name: %[1]s}
  managedVMs: {clusterMoIDs: [domain-c1], poolMoIDs: [resgroup-1], folderMoID: group-1}
`
	infrastructureType = "apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2\nkind: VSphereCluster\nmetadata: {name: web}\n"
	infrastructureYAML = infrastructureType + "spec: {controlPlaneEndpoint: {host: endpoint.invalid, port: 6443}}\n"
	clusterType        = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: web}\n"
	clusterYAML        = clusterType + "spec: {infrastructureRef: {apiGroup: vmware.infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: web}}\n"
)

// stage is some writes, and the failure domains that must follow.
type stage struct {
	create     []string
	deleteZone string
	want       []string
}

var stages = []stage{
	{create: []string{machineClassYAML, fmt.Sprintf(zoneYAML, "zone-1"), infrastructureYAML, clusterYAML}, want: []string{"zone-1"}},
	{create: []string{fmt.Sprintf(zoneYAML, "zone-2")}, want: []string{"zone-1", "zone-2"}},
	{deleteZone: "zone-1", want: []string{"zone-2"}},
}
