package compat

import (
	"bytes"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/capi-sim/simctl/"

var freeze = flag.String("freeze", "", "store the Go API of the release that is checked out in this `DIR`")

// exportFile is where the released API of a package is stored.
func exportFile(path string) string {
	return filepath.Join("testdata", "api", strings.TrimPrefix(path, module)+".export")
}

func TestGoAPIIsCompatible(t *testing.T) {
	if *freeze != "" {
		store(t, publicPackages(t, *freeze))
	}
	current := publicPackages(t, "..")
	top, _ := filepath.Glob(exportFile("*"))
	below, _ := filepath.Glob(exportFile("*/*"))
	if top == nil || below == nil {
		t.Fatal("no API is stored")
	}
	for _, file := range append(top, below...) {
		path := module + strings.TrimSuffix(strings.TrimPrefix(file, "testdata/api/"), ".export")
		released, err := gcexportdata.Read(bytes.NewReader(read(t, file)), token.NewFileSet(), map[string]*types.Package{}, path)
		if err != nil {
			t.Fatal(err)
		}
		if current[path] == nil {
			t.Errorf("%s: removed", path)
			continue
		}
		for _, message := range breaks(flatten(released), current[path]) {
			t.Errorf("%s: %s", path, message)
		}
	}
}

func publicPackages(t *testing.T, dir string) map[string]*types.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, "./harness", "./sim/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages in %s do not load: %v", dir, err)
	}
	public := map[string]*types.Package{}
	for _, p := range loaded {
		if !isInternal(p.Types) {
			public[p.PkgPath] = flatten(p.Types)
		}
	}
	return public
}

func store(t *testing.T, public map[string]*types.Package) {
	t.Helper()
	for path, p := range public {
		var data bytes.Buffer
		// An empty file set keeps the paths of the source out of the export.
		err := gcexportdata.Write(&data, token.NewFileSet(), p)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(exportFile(path)), 0o755)
		}
		if err == nil {
			err = os.WriteFile(exportFile(path), data.Bytes(), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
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
