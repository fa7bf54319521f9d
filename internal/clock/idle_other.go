//go:build !linux

package clock

import "errors"

// programs needs Linux's account of threads.
type programs struct{}

func (*programs) check() error  { return errors.ErrUnsupported }
func (*programs) add(int) error { return errors.ErrUnsupported }
func (*programs) idle() bool    { return false }
func (*programs) close()        {}
