package docs_test

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// standInProxy is a module proxy in a folder. Its simctl prints its arguments.
func standInProxy(t *testing.T) string {
	t.Helper()
	const module = "github.com/capi-sim/simctl"
	goMod := &fstest.MapFile{Data: []byte("module " + module + "\n")}
	var archive bytes.Buffer
	w, dir := zip.NewWriter(&archive), t.TempDir()
	for name, text := range map[string]string{
		"go.mod":             string(goMod.Data),
		"cmd/simctl/main.go": `package main; import "os"; func main() { for _, a := range os.Args[1:] { print(a, " ") } }`,
	} {
		file, err := w.Create(module + "@v1.0.0/" + name)
		if err == nil {
			_, err = file.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(dir, module, "@v"), fstest.MapFS{
		"list": {Data: []byte("v1.0.0\n")}, "v1.0.0.info": {Data: []byte(`{"Version":"v1.0.0"}`)}, "v1.0.0.mod": goMod, "v1.0.0.zip": {Data: archive.Bytes()},
	}); err != nil {
		t.Fatal(err)
	}
	return "file://" + dir
}

// Prow gives a decorated job a GOPATH of its own, and leaves the image's PATH as it is.
func TestTheProwJobFindsWhatItInstalls(t *testing.T) {
	var config struct {
		Presubmits map[string][]struct{ Spec corev1.PodSpec }
	}
	if err := yaml.Unmarshal([]byte(find(t, "docs/ci.md", "(?s)```yaml\n(presubmits:.*?)```")[0]), &config); err != nil {
		t.Fatal(err)
	}
	container := config.Presubmits["kubernetes-sigs/cluster-api-provider-vsphere"][0].Spec.Containers[0]
	cmd := exec.CommandContext(t.Context(), container.Command[0], append(container.Command[1:], container.Args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "GOPATH="+t.TempDir(), "PULL_BASE_SHA=abc", "GOENV=off", "GOBIN=", "GOMODCACHE=", "GOFLAGS=-modcacherw", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOPROXY="+standInProxy(t))
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "run --base abc ") {
		t.Errorf("%v:\n%s", err, output)
	}
	if found := find(t, "go.mod", `(?m)^(replace|exclude)\b`); found != nil {
		t.Errorf("go install refuses a module whose go.mod has %v", found)
	}
}
