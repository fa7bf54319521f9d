package artifact

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

func TestALogKeepsOnlyTheScenariosOwnPart(t *testing.T) {
	const (
		before  = "I before Cluster=\"sim-a-k3j2x/web\"\n"
		mine    = "I hunter2 Cluster=\"sim-a-k3j2x/web\"\n"
		long    = "E failed err=<\n\twhy\n > Cluster=\"sim-a-k3j2x-b/web\"\n"
		zone    = "E no pool VSphereDeploymentZone=\"sim-north\" reconcileID=\"1\"\n"
		general = "E failed to watch\n"
	)
	for _, theirs := range []string{
		"",
		"I similar Cluster=\"sim-a-k3j2y/web\"\n\tgoes on\n",
		"E late key err=<\n\twhy\n > Cluster=\"sim-b-abcde/web\"\n",
		"E in the text err=\"get /namespaces/sim-b-abcde/secrets\"\n",
		"I our zone Cluster=\"sim-b-abcde/web\" VSphereDeploymentZone=\"sim-north\"\n",
		"E no namespace VSphereDeploymentZone=\"sim-north-2\" reconcileID=\"2\"\n",
		"E same word controller=\"east\" VSphereDeploymentZone=\"west\"\n",
	} {
		path := filepath.Join(t.TempDir(), "log")
		write(t, path, before)
		log := Mark("capv", path)
		write(t, path, before+mine+theirs+long+zone+general)
		folder := Folder{Root: t.TempDir(), Name: "a", Secrets: []string{"hunter2"}}
		excerpt, err := folder.SaveLog(log, Filter{Namespace: "sim-a-k3j2x", Names: []string{"sim-north", "east"}, Excerpt: true})
		saved, _ := os.ReadFile(excerpt.Path)
		want := strings.Replace(mine, "hunter2", "[redacted]", 1) + long + zone
		if err != nil || string(saved) != want+general {
			t.Errorf("beside %q, saved %q, %v", theirs, saved, err)
		}
		if theirs == "" {
			want += general
		}
		if !slices.Equal(strings.Fields(strings.Join(excerpt.Lines, " ")), strings.Fields(want)) {
			t.Errorf("beside %q, the excerpt is %q", theirs, excerpt.Lines)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestPropertyADumpHoldsAnyText(t *testing.T) {
	pieces := []string{"a", " ", "\n", "\r", "\t", "\x00", "\x1b[31m", "\x7f", "\u0085", "\u009b", "\u2028", "\ufeff", "\uffff", "😀", `\`, `"`, "---", ": "}
	random, folder := rand.New(rand.NewPCG(1, 1)), Folder{Root: t.TempDir(), Name: "a"}
	for range 300 {
		note := ""
		for range random.IntN(6) {
			note += pieces[random.IntN(len(pieces))]
		}
		if err := folder.SaveObjects([]map[string]any{{"annotations": map[string]any{"note": note}}}); err != nil {
			t.Fatalf("%q: %v", note, err)
		}
		documents, problems := yamlfile.ReadFile(filepath.Join(folder.Root, "a", "objects.yaml"), yamlfile.Dumped)
		if problems != nil || yamlfile.Child(yamlfile.Child(documents[0].Root, "annotations"), "note").Value != note {
			t.Fatalf("%q does not read back: %v", note, problems)
		}
	}
}

func TestAnotherProgramsFilesAreCopiedWithoutCredentials(t *testing.T) {
	from, folder := t.TempDir(), Folder{Root: t.TempDir(), Name: "upstream/spec", Secrets: []string{"hunter2"}}
	write(t, filepath.Join(from, "a.log"), "login hunter2")
	write(t, filepath.Join(from, "b.yaml"), "kind: Secret\ndata: {a: b}\n---\nkind: Cluster\n")
	if err := folder.SaveTree(from); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a.log": "login [redacted]", "b.yaml": "[redacted]\n---\nkind: Cluster\n"} {
		if got, err := os.ReadFile(filepath.Join(folder.Root, folder.Name, name)); string(got) != want {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
}

func TestTheCredentialsInsideASecretsFileAreKnown(t *testing.T) {
	const file = "region: ${REGION}\napplication_credential_secret: CANARY\npassword: ${PASSWORD}\n"
	if got := SecretData(map[string]any{"kind": "Secret", "stringData": map[string]any{"clouds.yaml": file}}); !slices.Equal(got, []string{"CANARY"}) {
		t.Errorf("got %q", got)
	}
}

func TestFolderNamesAreSafeAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"a", "A", "a.1", "../a", "<a>", "a/b", "a-b", "report.json"} {
		for repeat := range 2 {
			folder := FolderName(name, repeat)
			if seen[folder] || folder != filepath.Base(folder) || !filepath.IsLocal(folder) || folder == "report.json" {
				t.Errorf("%q gets %q", name, folder)
			}
			seen[folder] = true
		}
	}
}
