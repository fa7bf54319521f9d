package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness"
)

const exportClusters = 3000

// export measures explain on a fleet as kubectl get prints it: one List, in YAML and in JSON.
func (b *bench) export(ctx context.Context) ([]figure, error) {
	var figures []figure
	for _, format := range []string{"yaml", "json"} {
		path := filepath.Join(b.dir, "export."+format)
		size, err := writeExport(path, format)
		if err != nil {
			return nil, err
		}
		cmd := command(ctx, b.simctl, "explain", "-f", path, "-o", "json", "--exit-code")
		used, err := watchUsage(cmd)
		if err != nil {
			return nil, err
		}
		var answer harness.Explanation
		if err := json.Unmarshal(cmd.Stdout.(*bytes.Buffer).Bytes(), &answer); err != nil {
			return nil, err
		}
		if len(answer.Clusters) != exportClusters || len(answer.Clusters[exportClusters-1].FailureDomains) != 3 {
			return nil, fmt.Errorf("explain gave a wrong answer for %s", path)
		}
		figures = append(figures, figure{"`explain`'s peak memory, on " + strings.ToUpper(format), "The file's size", "MB", used.peakMiB * (1 << 20) / 1e6, float64(size) / 1e6})
	}
	return figures, nil
}

// writeExport writes a cluster with six Machines, and a vCenter with three zones, exportClusters times. It returns the size.
func writeExport(path, format string) (int, error) {
	head, separator, tail := "apiVersion: v1\nitems:\n", "", "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	one, err := yaml.Marshal(exportedObjects())
	if format == "json" {
		head, separator, tail = "{\n    \"apiVersion\": \"v1\",\n    \"items\": [", ",", "\n    ],\n    \"kind\": \"List\"\n}\n"
		one, err = json.MarshalIndent(exportedObjects(), "    ", "    ")
		one = bytes.TrimRight(one[1:], "]\n ")
	}
	if err != nil {
		return 0, err
	}
	f, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriter(f)
	size, _ := w.WriteString(head)
	for i := range exportClusters {
		if i == exportClusters-1 {
			separator = tail
		}
		n, _ := w.WriteString(strings.ReplaceAll(string(one), "NNN", strconv.Itoa(i)) + separator)
		size += n
	}
	return size, errors.Join(w.Flush(), f.Close())
}

type fields = map[string]any

// exportedObjects are those of the cluster whose number is NNN.
func exportedObjects() []fields {
	const core, infrastructure, server = "cluster.x-k8s.io", "infrastructure.cluster.x-k8s.io", "vcenter-NNN.example.invalid"
	object := func(group, kind, name string, spec, status fields, conditions int) fields {
		var list []fields
		for _, name := range strings.Fields("Ready Available UpToDate InfrastructureReady BootstrapConfigReady NodeHealthy NodeReady HealthCheckSucceeded FailureDomainsReady")[9-conditions:] {
			list = append(list, fields{"type": name, "status": "True", "reason": name, "message": "", "observedGeneration": 3, "lastTransitionTime": "2026-01-01T00:00:00Z"})
		}
		status["conditions"] = list
		return fields{"apiVersion": group + "/v1beta2", "kind": kind, "spec": spec, "status": status, "metadata": fields{
			"name": name, "namespace": "team-NNN", "uid": "00000000-0000-0000-0000-000000000NNN", "generation": 3, "resourceVersion": "1000NNN",
			"creationTimestamp": "2026-01-01T00:00:00Z", "finalizers": []string{strings.ToLower(kind) + "." + group}, "labels": fields{core + "/cluster-name": "web"},
		}}
	}
	ref := func(kind, name string) fields { return fields{"apiGroup": infrastructure, "kind": kind, "name": name} }
	var objects, domains []fields
	for _, rack := range []string{"a", "b", "c"} {
		zone := "rack-NNN-" + rack
		domains = append(domains, fields{"name": zone, "controlPlane": true})
		machine := fields{"clusterName": "web", "failureDomain": zone, "version": "v1.35.0", "infrastructureRef": ref("VSphereMachine", "web-"+rack)}
		objects = append(objects,
			object(infrastructure, "VSphereFailureDomain", zone, fields{
				"region": fields{"name": "north", "type": "Datacenter", "tagCategory": "k8s-region"}, "zone": fields{"name": zone, "type": "ComputeCluster", "tagCategory": "k8s-zone"},
				"topology": fields{"datacenter": "north", "computeCluster": zone},
			}, fields{}, 0),
			object(infrastructure, "VSphereDeploymentZone", zone, fields{"server": server, "failureDomain": zone, "placementConstraint": fields{"resourcePool": zone}}, fields{"ready": true}, 4),
			object(core, "Machine", "web-control-plane-"+rack, machine, fields{"phase": "Running"}, 9),
			object(core, "Machine", "web-worker-"+rack, machine, fields{"phase": "Running"}, 9),
		)
	}
	return append(objects,
		object(core, "MachineDeployment", "web-workers", fields{"clusterName": "web", "replicas": 3, "template": fields{"spec": fields{"failureDomain": "rack-NNN-a"}}}, fields{"replicas": 3}, 9),
		object(infrastructure, "VSphereCluster", "web", fields{"server": server, "failureDomainSelector": fields{}},
			fields{"failureDomains": domains, "initialization": fields{"provisioned": true}}, 6),
		object(core, "Cluster", "web", fields{"infrastructureRef": ref("VSphereCluster", "web")},
			fields{"failureDomains": domains, "initialization": fields{"infrastructureProvisioned": true}}, 9),
	)
}
