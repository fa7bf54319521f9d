package main

import (
	"errors"
	"fmt"
	"io"
)

// errNoVerdict is a run that blamed the environment or the input. The sweep goes on, and tries it again when resumed.
var errNoVerdict = errors.New("no verdict")

// sweep gives slots their results.
type sweep struct {
	ledger ledger
	// suites are tried in turn until one catches the mutant.
	suites []string
	// try runs a suite on a mutant, which is the unmutated control if it has no texts. If try is nil, only the ledger is read.
	try      func(m mutant, suite string) (result, error)
	progress io.Writer
}

// run returns each slot's last result. Those with no verdict are still to be run.
func (s *sweep) run(slots []slot) (results []result, err error) {
	for _, candidates := range slots {
		for _, m := range candidates {
			var r result
			for _, suite := range s.suites {
				if r, err = s.judge(m, suite); err != nil {
					return nil, err
				} else if r.Verdict != survived {
					break
				}
			}
			if r.Verdict != uncompiled {
				results = append(results, r)
				break
			}
		}
	}
	return results, nil
}

func (s *sweep) judge(m mutant, suite string) (result, error) {
	known, err := s.ledger.get(m, suite)
	if err != nil || known.Verdict != "" || s.try == nil {
		return known, err
	}
	if err := s.control(m, suite); err != nil {
		return known, err
	}
	r, err := s.try(m, suite)
	if errors.Is(err, errNoVerdict) {
		_, _ = fmt.Fprintf(s.progress, "%s: %s: %v\n", m.ID, suite, err)
		return known, nil
	} else if err != nil {
		return known, err
	}
	_, _ = fmt.Fprintf(s.progress, "%s: %s: %s %s\n", m.ID, suite, r.Verdict, r.Evidence)
	return r, s.ledger.put(r)
}

// control requires that the same scenarios pass without the fault. Otherwise every mutant would look caught.
// The ledger keeps a pass, so that no sweep of the same simctl runs it again.
func (s *sweep) control(m mutant, suite string) error {
	control := mutant{ID: fmt.Sprintf("unmutated %s, label filter %q", m.component, m.filter), component: m.component, filter: m.filter}
	if known, err := s.ledger.get(control, suite); err != nil || known.Verdict == survived {
		return err
	}
	r, err := s.try(control, suite)
	if err == nil && r.Verdict != survived {
		err = fmt.Errorf("it does not pass: %s", r.Evidence)
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", control.ID, suite, err)
	}
	_, _ = fmt.Fprintf(s.progress, "%s: %s: passed\n", control.ID, suite)
	return s.ledger.put(r)
}
