package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Layout says where a manager is in its source.
type Layout struct {
	Name, Main, Kustomize string
	// Variables are substituted into the rendered config.
	Variables map[string]string
	// Private keeps the rendered config out of bundles, since its variables may be the user's credentials.
	Private bool
	// Cover builds it to count the statements that it runs.
	Cover bool
	// Probes, if it is set, builds a checkout to note which of its changed statements it runs.
	Probes Probes
}

// Probes is an overlay for go build, and the folder in which the managers that have it note their hits.
type Probes struct{ Overlay, Hits string }

// Manager is a controller manager, built and ready to install.
type Manager struct {
	Layout
	Source *Source
	Binary string
	Agent  []AgentPart
	Config *Config
	// Counters is the folder for the counts of a manager built with Cover. It writes them only if it exits by itself.
	Counters string
	// Gates and Flags are those that the binary declares.
	Gates, Flags []string
}

// Render returns a manager that has its config, and can be installed but not yet run.
func (c *Cache) Render(ctx context.Context, s *Source, layout Layout) (m Manager, err error) {
	m = Manager{Layout: layout, Source: s}
	m.Config, err = c.Config(ctx, s, layout)
	return m, err
}

// Manager builds a rendered manager.
func (c *Cache) Manager(ctx context.Context, m Manager) (_ *Manager, err error) {
	s, layout := m.Source, m.Layout
	var flags []string
	if layout.Cover {
		flags, m.Counters = coverFlags(s), filepath.Join(c.countersDir(), s.Name)
		if err := os.MkdirAll(m.Counters, 0o700); err != nil {
			return nil, err
		}
	}
	var withProbes error
	if overlay := layout.Probes.Overlay; overlay != "" {
		target := filepath.Join(s.entry, Digest(layout.Main, agentDigest(), "probes"), layout.Name)
		m.Binary, withProbes = c.binary(ctx, s, target, layout.Main, c.buildWithAgent, "-overlay="+overlay)
	}
	// Only a build without the probes can show whose fault a failure is.
	if withProbes != nil || m.Binary == "" {
		if m.Binary, err = c.binaryWithAgent(ctx, s, layout.Name, layout.Main, flags...); err != nil {
			return nil, err
		}
	}
	if withProbes != nil {
		c.Notice(fmt.Sprintf("the changed lines of %s are not measured, since it does not build with simctl's probes: %v", layout.Name, withProbes))
	}
	m.Agent = AgentOf(m.Binary)
	helpFile := m.Binary + ".help"
	if s.Provenance != Checkout {
		helpFile = c.bundled(filepath.Join(s.entry, filepath.Base(filepath.Dir(helpFile)), filepath.Base(helpFile)))
	}
	help, err := c.remember(ctx, helpFile, func() ([]byte, error) { return c.help(ctx, m.Binary) })
	if err != nil {
		return nil, err
	}
	for _, match := range declaredGate.FindAllSubmatch(help, -1) {
		m.Gates = append(m.Gates, string(match[1]))
	}
	for _, match := range declaredFlag.FindAllSubmatch(help, -1) {
		m.Flags = append(m.Flags, string(match[1]))
	}
	return &m, nil
}

var (
	declaredGate = regexp.MustCompile(`(?m)^\s+(\w+)=true\|false `)
	declaredFlag = regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?--?([\w-]+)`)
)

// help returns a manager's usage text. Its exit code says nothing: the flag packages disagree on it.
func (c *Cache) help(ctx context.Context, binary string) ([]byte, error) {
	var text bytes.Buffer
	out, err := c.Group.Run(ctx, process.Spec{Path: binary, Args: []string{"--help"}, Env: []string{"HOME=" + c.Group.Dir, "SIMCTL_SEAL=" + filepath.Join(c.Group.Dir, "no-reports")}, Stderr: &text})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if KilledFromOutside(err) || CouldNotRun(err) {
		return nil, err
	}
	text.Write(out)
	if !declaredFlag.Match(text.Bytes()) {
		if err == nil {
			err = fmt.Errorf("it printed %q", strings.TrimSpace(text.String()))
		}
		return nil, result.Blamed(result.BlameProvider, fmt.Errorf("%s lists no flags for --help: %w", filepath.Base(binary), err))
	}
	return text.Bytes(), nil
}

// Config renders a manager's config, once for each Source.
func (c *Cache) Config(ctx context.Context, s *Source, layout Layout) (*Config, error) {
	key := Digest(configFormat, layout.Kustomize, fmt.Sprint(layout.Variables))
	if config, ok := s.configs.Load(key); ok {
		return config.(*Config), nil
	}
	render := func() ([]byte, error) {
		config, err := renderConfig(filepath.Join(s.Dir, layout.Kustomize), layout.Variables)
		if err != nil {
			return nil, result.Blamed(result.BlameProvider, fmt.Errorf("rendering %s of %s: %w", layout.Kustomize, s.Name, err))
		}
		return json.Marshal(config)
	}
	var data []byte
	var err error
	switch path := filepath.Join(s.entry, "config-"+key+".json"); {
	case s.Provenance == Checkout:
		data, err = render()
	case layout.Private:
		data, err = c.remember(ctx, path, render)
	default:
		data, err = c.remember(ctx, c.bundled(path), render)
	}
	if err != nil {
		return nil, err
	}
	config := &Config{Digest: Digest(string(data))}
	if err := json.Unmarshal(data, config); err != nil {
		return nil, err
	}
	s.configs.Store(key, config)
	return config, nil
}

// CRDs reads the CRDs in a file or folder. Those of a module, which cannot change, are cached.
func (c *Cache) CRDs(ctx context.Context, path string, ofModule bool) ([]Object, error) {
	if !ofModule {
		return readCRDs(path)
	}
	data, err := c.remember(ctx, filepath.Join(c.Dir, "crds", Digest(configFormat, path)+".json"), func() ([]byte, error) {
		crds, err := readCRDs(path)
		if err != nil {
			return nil, err
		}
		return json.Marshal(crds)
	})
	if err != nil {
		return nil, err
	}
	var crds []Object
	err = json.Unmarshal(data, &crds)
	return crds, err
}
