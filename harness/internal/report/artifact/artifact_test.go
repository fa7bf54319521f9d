package artifact

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestALogKeepsOnlyTheScenariosOwnPart(t *testing.T) {
	const before = "I before\n"
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	log := Mark("capv", path)
	if err := os.WriteFile(path, []byte(before+"I \"sim-a\" hunter2\nI \"sim-b\" theirs\n\tgoes on\nI general\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	excerpt, err := Folder{Root: t.TempDir(), Name: "a", Secrets: []string{"hunter2"}}.SaveLog(log, Filter{Own: []string{"sim-a"}, Foreign: "sim-", Excerpt: true})
	saved, _ := os.ReadFile(excerpt.Path)
	if err != nil || string(saved) != "I \"sim-a\" [redacted]\nI general\n" || !slices.Equal(excerpt.Lines, []string{`I "sim-a" [redacted]`}) {
		t.Errorf("got %q, %q, %v", saved, excerpt.Lines, err)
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
