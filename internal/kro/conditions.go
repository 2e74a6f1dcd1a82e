package kro

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
)

// conditionLookup does what runtime.condition does, given the object, a free name (twice) and the type.
const conditionLookup = `dyn(%s).?status.?conditions.orValue([]).filter(%s, %s.type == %s)[?0]` +
	`.orValue({"type": "", "status": "", "reason": "", "message": ""})`

var (
	conditionKeys     = []string{"type", "status", "reason", "message"}
	managerConditions = []string{"Ready", "Reconciling", "Stalled"}
)

func (t *translator) translateConditions(written any) {
	path := statusPath + ".conditions"
	entries, isList := written.([]any)
	if !isList {
		t.note(path, "is left out: the manager writes the conditions; give this field another name")
	}
	for i, entry := range entries {
		text, _ := entry.(string)
		s, path := t.newScope(), expr.ItemPath(path, i)
		source, ok := s.lone(path, text)
		if !ok {
			continue
		}
		if condition, ok := s.condition(path, source); ok {
			t.blueprint.Conditions = append(t.blueprint.Conditions, condition)
			t.origins["spec.conditions["+condition.Type+"]"] = path
		}
	}
}

// condition translates runtime.newCondition({type: 'Name', status: …, reason: …, message: …}).
func (s *scope) condition(path, source string) (v1.ConditionTemplate, bool) {
	var condition v1.ConditionTemplate
	tree, err := parse(source)
	if err != nil {
		s.refuse(path, "%w", err)
		return condition, false
	}
	fields := s.conditionFields(path, tree.Expr())
	condition.Type, _ = stringLiteral(fields["type"])
	switch {
	case condition.Type == "":
		s.note(path, "is left out: only a single runtime.newCondition with a literal type can be translated")
	case fields["status"] == nil:
		s.refuse(path, "the condition needs a status")
	case slices.Contains(managerConditions, condition.Type):
		s.note(path, "is left out: the manager writes the condition %s; use readyWhen to decide it", condition.Type)
	case !s.expandLookups(path, source, tree.Expr()):
		s.note(path, "is left out: it reads kro's own conditions")
	default:
		condition.Status = embed(s.expression(path, s.unparse(path, isTrue(fields["status"]))))
		condition.Reason = s.conditionText(path, fields["reason"])
		condition.Message = s.conditionText(path, fields["message"])
		return condition, true
	}
	return condition, false
}

func (s *scope) conditionFields(path string, call ast.Expr) map[string]ast.Expr {
	args := runtimeCall(call, "newCondition")
	if len(args) != 1 || args[0].Kind() != ast.MapKind {
		return nil
	}
	fields := map[string]ast.Expr{}
	for _, entry := range args[0].AsMap().Entries() {
		key, isQuoted := stringLiteral(entry.AsMapEntry().Key())
		if !isQuoted {
			key = entry.AsMapEntry().Key().AsIdent()
		}
		if !slices.Contains(conditionKeys, key) {
			s.refuse(path, "%w", unknown("field", key, conditionKeys))
		}
		fields[key] = entry.AsMapEntry().Value()
	}
	return fields
}

// expandLookups replaces each runtime.condition(child, type). It reports false for one that looks at the object itself.
func (s *scope) expandLookups(path, source string, root ast.Expr) bool {
	possible, name := true, freshName("cond", source)
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		args := runtimeCall(e, "condition")
		if len(args) != 2 {
			return
		}
		possible = possible && args[0].AsIdent() != schemaVariable
		wanted := groupBelow(operators.Add, s.unparse(path, args[1]))
		lookup, err := parse(fmt.Sprintf(conditionLookup, s.unparse(path, args[0]), name, name, wanted))
		if err != nil {
			s.refuse(path, "%w", err)
			return
		}
		e.SetKindCase(lookup.Expr())
	}))
	return possible
}

// isTrue turns the text of a status into a test, taking `test ? 'True' : 'False'` apart.
func isTrue(status ast.Expr) ast.Expr {
	if status.Kind() == ast.CallKind && status.AsCall().FunctionName() == operators.Conditional {
		args := status.AsCall().Args()
		then, _ := stringLiteral(args[1])
		otherwise, _ := stringLiteral(args[2])
		if then == "True" && otherwise == "False" {
			return args[0]
		}
	}
	factory := ast.NewExprFactory()
	return factory.NewCall(0, operators.Equals, status, factory.NewLiteral(0, types.String("True")))
}

func (s *scope) conditionText(path string, e ast.Expr) string {
	if literal, isLiteral := stringLiteral(e); isLiteral || e == nil {
		return escape(literal)
	}
	return embed(s.expression(path, s.unparse(path, e)))
}

func (s *scope) unparse(path string, e ast.Expr) string {
	source, err := parser.Unparse(e, ast.NewSourceInfo(nil), parser.WrapOnOperators())
	if err != nil {
		s.refuse(path, "%w", err)
	}
	return source
}

// runtimeCall returns the arguments of runtime.function(…), or nil if e is something else.
func runtimeCall(e ast.Expr, function string) []ast.Expr {
	if e.Kind() != ast.CallKind || !e.AsCall().IsMemberFunction() ||
		e.AsCall().FunctionName() != function || e.AsCall().Target().AsIdent() != "runtime" {
		return nil
	}
	return e.AsCall().Args()
}

func stringLiteral(e ast.Expr) (string, bool) {
	if e == nil {
		return "", false
	}
	literal, isString := e.AsLiteral().(types.String)
	return string(literal), isString
}
