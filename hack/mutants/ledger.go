package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

type verdict string

const (
	caught   verdict = "caught"
	survived verdict = "survived"
	// uncompiled is recorded under the suite pr, and makes way for the slot's next mutant.
	uncompiled verdict = "does not compile"
)

// result is what one suite made of one mutant.
type result struct {
	mutant
	Suite   string  `json:"suite"`
	Verdict verdict `json:"verdict"`
	// Evidence is the first failure, so that a reader can tell a catch from a flake.
	Evidence string `json:"evidence,omitempty"`
}

// ledger keeps each result in a file of its own, so that a sweep can be resumed, and shards are merged by copying.
type ledger struct {
	dir string
	// simctl identifies the program, and so its scenarios. Another's results are not seen.
	simctl []byte
}

// path changes with the fault and the filter, so that a reversal that is corrected is run again.
func (l ledger) path(m mutant, suite string) string {
	return filepath.Join(l.dir, fmt.Sprintf("%.8x.json", sha256.Sum256(fmt.Appendln(nil, l.simctl, m.ID, m.Diff, m.filter, suite))))
}

// get returns a result with no verdict if there is none.
func (l ledger) get(m mutant, suite string) (result, error) {
	r := result{mutant: m, Suite: suite}
	data, err := os.ReadFile(l.path(m, suite))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, fmt.Errorf("%s: %w", l.path(m, suite), err)
	}
	return r, nil
}

func (l ledger) put(r result) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	path := l.path(r.mutant, r.Suite)
	return errors.Join(os.MkdirAll(l.dir, 0o755), os.WriteFile(path+".partial", data, 0o644), os.Rename(path+".partial", path))
}
