package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/outdir"
	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// JudgeRecords works out the outcomes of a run again from the records that it saved, with no environment. The path is
// the run's artifacts, one scenario's folder of those, or its record. Of the options it uses Artifacts, Output and Verbose.
func JudgeRecords(path string, options Options) (*Report, error) {
	whole, files, err := savedRun(path)
	if err != nil {
		return nil, err
	}
	outcomes := make([]result.Scenario, len(files))
	var judging errgroup.Group
	judging.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		judging.Go(func() (err error) {
			if outcomes[i] = whole.Scenarios[i]; file != "" {
				outcomes[i], err = judgeRecord(file)
				outcomes[i].Logs, outcomes[i].Base = whole.Scenarios[i].Logs, whole.Scenarios[i].Base
			}
			return badInput(err)
		})
	}
	if err := cmp.Or(judging.Wait(), options.check()); err != nil {
		return nil, err
	}
	if whole.Scenarios = outcomes; whole.DurationSeconds == 0 && len(outcomes) == 1 {
		whole.DurationSeconds = outcomes[0].DurationSeconds
	}
	terminal := options.terminal()
	terminal.Progress(result.Progress{Planned: len(outcomes)})
	for i := range outcomes {
		terminal.Progress(result.Progress{Finished: &outcomes[i]})
	}
	return whole, options.finish(terminal, whole.Shard, whole)
}

// savedRun returns what is known of a run, and for each of its scenarios the record, or "" if it never began.
func savedRun(path string) (whole *Report, files []string, err error) {
	alone := &Report{APIVersion: result.APIVersion, StartedAt: time.Now(), Scenarios: make([]result.Scenario, 1)}
	if info, err := os.Stat(path); err != nil {
		return nil, nil, badInput(err)
	} else if !info.IsDir() && filepath.Ext(path) != ".json" {
		return alone, []string{path}, nil
	} else if !info.IsDir() {
		path = filepath.Dir(path)
	}
	if file := outdir.Reports(path).Find(history.FileName); exists(file) {
		return alone, []string{file}, nil
	}
	if whole, err = report.Read(path); err != nil {
		return nil, nil, err
	}
	report.FindLogs(whole, path)
	for _, s := range whole.Scenarios {
		file := outdir.Reports(path).Find(filepath.Join(artifact.FolderName(s.Name, s.Repeat), history.FileName))
		if s.Namespace == "" && (!s.Status.OK() || s.Status == result.Accepted) {
			file = ""
		} else if !exists(file) {
			return nil, nil, badInput(fmt.Errorf("%s has no record of %s; name the --artifacts folder of the run, or of its shard", path, s.Name))
		}
		files = append(files, file)
	}
	return whole, files, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func judgeRecord(path string) (result.Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return result.Scenario{}, err
	}
	defer func() { _ = file.Close() }()
	header, record, err := history.Load(file)
	if err != nil {
		return result.Scenario{}, fmt.Errorf("%s:%w", path, err)
	}
	judging, err := cloud.Judging(clouds, header.Provider)
	if err != nil {
		return result.Scenario{}, fmt.Errorf("%s: %w", path, err)
	}
	return judge.New(&header, judging).Outcome(record), nil
}
