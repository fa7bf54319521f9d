package compat

import (
	"go/token"
	"go/types"
	"strings"
)

func isInternal(p *types.Package) bool {
	return p != nil && strings.Contains(p.Path()+"/", "/internal/")
}

// flatten copies a package's API, with each internal type that it exposes as an unexported type of its own.
// apidiff knows another package's type only by its path and name, so it would object to a move and miss a lost field.
func flatten(p *types.Package) *types.Package {
	f := flattener{from: p, to: types.NewPackage(p.Path(), p.Name()), copies: map[*types.Named]*types.Named{}}
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch o := p.Scope().Lookup(name).(type) {
		case *types.Const:
			f.to.Scope().Insert(types.NewConst(0, f.to, name, f.copy(o.Type()), o.Val()))
		case *types.Var:
			f.to.Scope().Insert(types.NewVar(0, f.to, name, f.copy(o.Type())))
		case *types.Func:
			f.to.Scope().Insert(types.NewFunc(0, f.to, name, f.signature(nil, o.Signature())))
		case *types.TypeName:
			// A defined type has put itself in the scope by now, so this adds only aliases.
			f.to.Scope().Insert(types.NewTypeName(0, f.to, name, f.copy(o.Type())))
		}
	}
	f.to.MarkComplete()
	return f.to
}

type flattener struct {
	from, to *types.Package
	copies   map[*types.Named]*types.Named
}

func (f flattener) copy(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return f.named(t)
	case *types.Pointer:
		return types.NewPointer(f.copy(t.Elem()))
	case *types.Slice:
		return types.NewSlice(f.copy(t.Elem()))
	case *types.Array:
		return types.NewArray(f.copy(t.Elem()), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), f.copy(t.Elem()))
	case *types.Map:
		return types.NewMap(f.copy(t.Key()), f.copy(t.Elem()))
	case *types.Signature:
		return f.signature(nil, t)
	case *types.Struct:
		return f.structure(t)
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(0, f.to, m.Name(), f.signature(nil, m.Signature())))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	default:
		return t
	}
}

func (f flattener) named(t *types.Named) *types.Named {
	name := t.Obj().Name()
	switch home := t.Obj().Pkg(); {
	case f.copies[t] != nil:
		return f.copies[t]
	case isInternal(home):
		name = home.Name() + "_" + name
	case home != f.from:
		return t
	}
	named := types.NewNamed(types.NewTypeName(0, f.to, name, nil), nil, nil)
	f.copies[t] = named
	f.to.Scope().Insert(named.Obj())
	named.SetUnderlying(f.copy(t.Underlying()))
	for m := range t.Methods() {
		if m.Exported() {
			receiver := types.NewParam(0, f.to, "", f.copy(m.Signature().Recv().Type()))
			named.AddMethod(types.NewFunc(0, f.to, m.Name(), f.signature(receiver, m.Signature())))
		}
	}
	return named
}

// structure keeps of a private field only whether it can be compared.
func (f flattener) structure(t *types.Struct) *types.Struct {
	var fields []*types.Var
	for field := range t.Fields() {
		var kept types.Type = types.Typ[types.Int]
		if field.Exported() || field.Embedded() {
			kept = f.copy(field.Type())
		} else if !types.Comparable(field.Type()) {
			kept = types.NewSlice(kept)
		}
		fields = append(fields, types.NewField(0, f.to, field.Name(), kept, field.Embedded()))
	}
	return types.NewStruct(fields, nil)
}

func (f flattener) signature(receiver *types.Var, s *types.Signature) *types.Signature {
	tuple := func(t *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range t.Variables() {
			vars = append(vars, types.NewParam(0, f.to, "", f.copy(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(receiver, nil, nil, tuple(s.Params()), tuple(s.Results()), s.Variadic())
}
