package judge

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
)

// Expression is CEL about one object.
type Expression struct {
	Source string
	// AsV1Beta2 lists the apiVersions whose objects it reads as if they were of that version.
	AsV1Beta2 []string `json:",omitempty"`

	once      sync.Once
	predicate *expression.Predicate
	invalid   error
	// truths holds a truth by the address of its object. A recorded one never changes, and a fleet's are read again at each write to any.
	truths sync.Map
}

type truth struct {
	ok  bool
	err error
}

func (e *Expression) compile() (*expression.Predicate, error) {
	e.once.Do(func() { e.predicate, e.invalid = expression.Compile(e.Source) })
	return e.predicate, e.invalid
}

// view returns an object as the expression reads it.
func (e *Expression) view(object history.Object) history.Object {
	if slices.Contains(e.AsV1Beta2, object.Text("apiVersion")) {
		return capi.AsV1Beta2(object)
	}
	return object
}

// Eval reports whether it is true of an object, which nobody may modify afterwards. An error means that it is neither true nor false.
func (e *Expression) Eval(object history.Object) (bool, error) {
	predicate, err := e.compile()
	if err != nil {
		return false, err
	}
	address := reflect.ValueOf(object).UnsafePointer()
	if known, ok := e.truths.Load(address); ok {
		return known.(truth).ok, known.(truth).err
	}
	ok, err := predicate.Eval(context.Background(), e.view(object))
	e.truths.Store(address, truth{ok, err})
	return ok, err
}
