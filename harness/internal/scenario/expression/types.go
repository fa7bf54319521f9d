package expression

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// selfType names the type of self. That of a field is named by its path, such as Object.status.conditions.@idx.
const selfType = "Object"

// Check type-checks the expression as the API server does a validation rule, with self of a schema.
// A field that only other versions of the kind have may be read if the expression tests for it.
func (p *Predicate) Check(self *spec.Schema, otherVersions ...*spec.Schema) error {
	base, err := environment()
	if err != nil || self == nil || self.Type == nil {
		return err
	}
	provider := &objectTypes{Provider: base.CELTypeProvider(), tested: testedFields(p.ast)}
	for i, s := range append([]*spec.Schema{self}, otherVersions...) {
		if s != nil && (i == 0 || provider.tested != nil) {
			version := apiservercel.NewDeclTypeProvider(openapi.SchemaDeclType(s, false).MaybeAssignTypeName(selfType))
			provider.versions = append(provider.versions, version)
		}
	}
	env, err := base.Extend(cel.CustomTypeProvider(provider), cel.Variable("self", cel.ObjectType(selfType)))
	if err != nil {
		return err
	}
	checked, err := compile(env, p.source)
	switch {
	case err == nil:
		return provider.checkEnums(checked)
	case provider.missing != nil:
		return provider.missing
	case strings.Contains(err.Error(), selfType):
		err = fmt.Errorf("%w; to use an object as a map, wrap it in dyn()", err)
	}
	return errors.New("does not fit the CEL expression: " + err.Error())
}

// testedFields returns the names of those that an expression selects with has() or with .?.
func testedFields(expression *ast.AST) (names []string) {
	ast.PreOrderVisit(expression.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.AsSelect().IsTestOnly() {
			names = append(names, e.AsSelect().FieldName())
		} else if e.AsCall().FunctionName() == operators.OptSelect {
			names = append(names, keyOf(e.AsCall().Args()[1]))
		}
	}))
	return names
}

// objectTypes gives CEL's checker the fields of a kind. The first of its versions is the one that is read.
type objectTypes struct {
	types.Provider
	versions []*apiservercel.DeclTypeProvider
	tested   []string
	// missing describes the first field that was not found, which the checker would only call undefined.
	missing error
}

// FindStructType implements types.Provider.
func (o *objectTypes) FindStructType(name string) (*types.Type, bool) {
	for _, version := range o.versions {
		if object, found := version.FindDeclType(name); found && object.IsObject() {
			return types.NewTypeTypeWithParam(object.CelType()), true
		}
	}
	return o.Provider.FindStructType(name)
}

// FindStructFieldType implements types.Provider.
func (o *objectTypes) FindStructFieldType(typeName, name string) (*types.FieldType, bool) {
	field, err := o.field(typeName, name)
	if err != nil {
		o.missing = cmp.Or(o.missing, err)
		return nil, false
	}
	return &types.FieldType{Type: field.Type.CelType()}, true
}

func (o *objectTypes) field(typeName, name string) (*apiservercel.DeclField, error) {
	escaped, _ := apiservercel.Escape(name)
	var names []string
	for _, version := range o.versions {
		object, found := version.FindDeclType(typeName)
		if !found {
			continue
		}
		if field, found := object.FindField(escaped); found {
			return field, nil
		}
		for key := range object.Fields {
			key, _ = apiservercel.Unescape(key)
			names = append(names, key)
		}
		if !slices.Contains(o.tested, name) {
			break
		}
	}
	return nil, fmt.Errorf("has no field %s; %s", pathOf(typeName, name), yamlfile.Suggest(name, slices.Compact(slices.Sorted(slices.Values(names)))))
}

func pathOf(typeName, field string) string {
	return strings.NewReplacer(".@idx", "[]", ".@elem", "[]").Replace(strings.TrimPrefix(typeName+"."+field, selfType+"."))
}

// checkEnums reports a comparison of a field with text that its schema rules out.
func (o *objectTypes) checkEnums(checked *ast.AST) (err error) {
	compare := func(selection, other ast.Expr) {
		if selection.Kind() != ast.SelectKind {
			return
		}
		typeName, name := checked.GetType(selection.AsSelect().Operand().ID()).TypeName(), selection.AsSelect().FieldName()
		field, _ := o.field(typeName, name)
		if field == nil || len(field.EnumValues()) == 0 {
			return
		}
		var allowed []string
		for _, value := range field.EnumValues() {
			allowed = append(allowed, fmt.Sprint(value.Value()))
		}
		for _, e := range append(slices.Clip(other.AsList().Elements()), other) {
			if text, ok := e.AsLiteral().(types.String); ok && text != "" && !slices.Contains(allowed, string(text)) {
				err = cmp.Or(err, fmt.Errorf("never has %q in %s; %s", text, pathOf(typeName, name), yamlfile.Suggest(string(text), allowed)))
			}
		}
	}
	ast.PreOrderVisit(checked.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if call := e.AsCall(); slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
			compare(call.Args()[0], call.Args()[1])
			compare(call.Args()[1], call.Args()[0])
		}
	}))
	return err
}
