package compat

import (
	"bytes"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/capi-sim/simctl/"

var freeze = flag.String("freeze", "", "store the Go API of the release that is checked out in this `DIR`")

const exportFile = "testdata/api/harness.export"

// promised returns the names that the docs list as stable, such as Load and Runner.Run.
func promised(t *testing.T) (names []string) {
	t.Helper()
	_, section, _ := strings.Cut(string(read(t, "../docs/go-api.md")), "\n| `harness` |")
	row, _, _ := strings.Cut(section, "\n")
	for _, match := range regexp.MustCompile("`([A-Z][\\w.]*)`").FindAllStringSubmatch(row, -1) {
		names = append(names, match[1])
	}
	if names == nil {
		t.Fatal("docs/go-api.md lists no stable name")
	}
	return names
}

func TestGoAPIIsCompatible(t *testing.T) {
	if *freeze != "" {
		store(t, load(t, *freeze))
	}
	released, err := gcexportdata.Read(bytes.NewReader(read(t, exportFile)), token.NewFileSet(), map[string]*types.Package{}, module+"harness")
	if err != nil {
		t.Fatal(err)
	}
	current, names := load(t, ".."), promised(t)
	for _, message := range among(breaks(flatten(released), current), names) {
		t.Error(message)
	}
	for _, name := range names {
		owner, member, _ := strings.Cut(name, ".")
		found := current.Scope().Lookup(owner)
		if found != nil && member != "" {
			found, _, _ = types.LookupFieldOrMethod(found.Type(), true, current, member)
		}
		if found == nil {
			t.Errorf("the docs promise %s, which does not exist", name)
		}
	}
}

// among keeps the messages that are about one of the names, or about the type of one. No page compares two values.
func among(messages, names []string) []string {
	return slices.DeleteFunc(messages, func(message string) bool {
		subject, change, _ := strings.Cut(message, ": ")
		subject = strings.NewReplacer("(", "", "*", "", ")", "").Replace(subject)
		return strings.Contains(change, "comparable") ||
			!slices.ContainsFunc(names, func(name string) bool { return name == subject || strings.HasPrefix(name, subject+".") })
	})
}

func TestOnlyPromisedNamesAreFrozen(t *testing.T) {
	got := among([]string{"(*Runner).Run: removed", "(*Runner).Open: removed", "Runner: removed", "Run: removed"}, []string{"Runner.Run"})
	if !slices.Equal(got, []string{"(*Runner).Run: removed", "Runner: removed"}) {
		t.Errorf("got %q", got)
	}
}

func load(t *testing.T, dir string) *types.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, "./harness")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the package in %s does not load: %v", dir, err)
	}
	return flatten(loaded[0].Types)
}

func store(t *testing.T, p *types.Package) {
	t.Helper()
	var data bytes.Buffer
	// An empty file set keeps the paths of the source out of the export.
	err := gcexportdata.Write(&data, token.NewFileSet(), p)
	if err == nil {
		err = os.WriteFile(exportFile, data.Bytes(), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func breaks(released, current *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(released, current).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func TestInternalTypesMayMoveButNotShrink(t *testing.T) {
	const released = `type Report struct{ Steps []Step; id int }
		type Step struct{ Name string; Line int }
		func (*Report) ExitCode() int { return 0 }`
	for _, c := range []struct{ path, from, to, want string }{
		{"m/internal/elsewhere", "", "", ""},
		{"m/internal/a", "Step", "Stage", "Steps: removed"},
		{"m/internal/a", "Line int", "Line int; Column int", ""},
		{"m/internal/elsewhere", "; Line int", "", "Line: removed"},
		{"m/internal/a", "Line int", "Line string", "Line: changed from int to string"},
		{"m/internal/a", "Line int", "Line int; notes []string", "comparable"},
		{"m/internal/a", "ExitCode", "Code", "ExitCode: removed"},
	} {
		got := breaks(aliasing(t, "m/internal/a", released), aliasing(t, c.path, strings.ReplaceAll(released, c.from, c.to)))
		if c.want == "" && got != nil || c.want != "" && !slices.ContainsFunc(got, func(m string) bool { return strings.Contains(m, c.want) }) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

// aliasing returns the API of a package that exposes the Report of an internal one.
func aliasing(t *testing.T, path, source string) *types.Package {
	t.Helper()
	var p *types.Package
	for _, f := range [][2]string{{path, "package in\n" + source}, {"m", `package m; import "` + path + `"; type Report = in.Report; func Run() *Report { return nil }`}} {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", f[1], 0)
		if err == nil {
			p, err = (&types.Config{Importer: onePackage{p}}).Check(f[0], files, []*ast.File{file}, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return flatten(p)
}
