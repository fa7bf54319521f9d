package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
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

const (
	exportClusters = 3000
	exportLimitMB  = 500
)

//go:embed export.yaml
var exportedObjects []byte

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
		work := fmt.Sprintf("`explain`'s peak memory, on %d MB of %s", size/1e6, strings.ToUpper(format))
		figures = append(figures, figure{work, "The limit", "MB", used.peakMiB * (1 << 20) / 1e6, exportLimitMB, 1})
	}
	return figures, nil
}

// writeExport writes a cluster with six Machines, and a vCenter with three zones, exportClusters times. It returns the size.
func writeExport(path, format string) (int, error) {
	head, separator, tail := "apiVersion: v1\nitems:\n", "", "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	objects, err := yaml.YAMLToJSON(exportedObjects)
	if err != nil {
		return 0, err
	}
	one, err := yaml.JSONToYAML(objects)
	if format == "json" {
		head, separator, tail = "{\n    \"apiVersion\": \"v1\",\n    \"items\": [", ",", "\n    ],\n    \"kind\": \"List\"\n}\n"
		one, err = json.MarshalIndent(json.RawMessage(objects), "    ", "    ")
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
