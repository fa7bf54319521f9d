package result

import (
	"errors"

	"github.com/capi-sim/simctl/harness/internal/report/redact"
)

type blamed struct {
	error
	blame Blame
}

func (b blamed) Unwrap() error { return b.error }

// Blamed marks err as the fault of one party, unless it is nil or already marked.
func Blamed(blame Blame, err error) error {
	if err == nil || errors.As(err, &blamed{}) {
		return err
	}
	return blamed{err, blame}
}

type crash struct{ error }

func (c crash) Unwrap() error { return c.error }

// Crashed marks err as a manager's exit or panic.
func Crashed(err error) error { return Blamed(BlameProvider, crash{err}) }

type unfit struct{ error }

func (u unfit) Unwrap() error { return u.error }

// Unfit marks err as the fault of how the run was set up, such as its cluster: input that no provider could make up for.
func Unfit(err error) error { return Blamed(BlameInput, unfit{err}) }

// BlameOf returns whose fault err is. An unmarked error is the environment's.
func BlameOf(err error) Blame {
	var b blamed
	if errors.As(err, &b) {
		return b.blame
	}
	return BlameEnvironment
}

// FailureOf describes err as a Failure, without whatever looks like a credential.
func FailureOf(err error) *Failure {
	return &Failure{Blame: BlameOf(err), Message: redact.Text(err.Error(), nil), Crashed: errors.As(err, &crash{}), Unfit: errors.As(err, &unfit{})}
}
