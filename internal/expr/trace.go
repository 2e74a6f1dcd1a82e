package expr

import (
	"maps"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// tracer follows Flows through a checked expression. What it has no rule for takes the origins of all its operands.
type tracer struct {
	tree      *ast.AST
	variables map[string]variable
	// awaited says, by node, where a value that is missing there would come from.
	awaited map[int64]Origin
	// met holds the origins of all intermediate values, any of which an error could quote.
	met Origin
}

// bindings are the variables of the enclosing loops.
type bindings map[string]*Flow

func (b bindings) and(name string, flow *Flow) bindings {
	inner := bindings{}
	maps.Copy(inner, b)
	inner[name] = flow
	return inner
}

func (t *tracer) trace(e ast.Expr, bound bindings) *Flow {
	flow := t.flowOf(e, bound)
	t.met |= flow.anywhere()
	return flow
}

func (t *tracer) await(e ast.Expr, flow *Flow) *Flow {
	if origin := flow.outermost() &^ FromSecret; origin != 0 {
		if t.awaited == nil {
			t.awaited = map[int64]Origin{}
		}
		t.awaited[e.ID()] = origin
	}
	return flow
}

func (t *tracer) flowOf(e ast.Expr, bound bindings) *Flow {
	if operand, name, ok := selection(e); ok {
		container := t.container(operand, name, bound)
		field := t.await(e, container.field(name))
		if e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly() {
			return FlowOf(container.outermost())
		}
		return field
	}
	switch e.Kind() {
	case ast.IdentKind:
		if flow, isBound := bound[e.AsIdent()]; isBound {
			return flow
		}
		return t.variable(e, bound).Flow
	case ast.CallKind:
		return t.call(e, bound)
	case ast.ComprehensionKind:
		return t.loop(e.AsComprehension(), bound)
	case ast.ListKind:
		var item *Flow
		for _, element := range e.AsList().Elements() {
			item = item.Join(t.trace(element, bound))
		}
		return item.InEach()
	case ast.MapKind:
		return t.mapLiteral(e.AsMap(), bound)
	case ast.StructKind:
		var origin Origin
		for _, field := range e.AsStruct().Fields() {
			origin |= t.trace(field.AsStructField().Value(), bound).anywhere()
		}
		return FlowOf(origin)
	default:
		return nil
	}
}

func (t *tracer) variable(e ast.Expr, bound bindings) variable {
	if _, isBound := bound[e.AsIdent()]; isBound {
		return variable{}
	}
	return t.variables[strings.TrimPrefix(e.AsIdent(), ".")]
}

// container returns the Flow of what a field is selected from. Of a directory, it has only that member.
func (t *tracer) container(operand ast.Expr, name string, bound bindings) *Flow {
	if member := t.variable(operand, bound).Member; member != nil {
		return member(name).Flow.InField(name)
	}
	return t.flowOf(operand, bound)
}

func (t *tracer) mapLiteral(literal ast.MapExpr, bound bindings) *Flow {
	var flow *Flow
	for _, entry := range literal.Entries() {
		key, value := entry.AsMapEntry().Key(), t.trace(entry.AsMapEntry().Value(), bound)
		if name, isConstant := key.AsLiteral().(types.String); isConstant {
			flow = flow.Join(value.InField(string(name)))
		} else {
			flow = flow.Join(value.InEach()).with(t.trace(key, bound).anywhere())
		}
	}
	return flow
}

// loop needs one pass, since no macro lets the body read what has been accumulated.
func (t *tracer) loop(loop ast.ComprehensionExpr, bound bindings) *Flow {
	source, initial := t.trace(loop.IterRange(), bound), t.trace(loop.AccuInit(), bound)
	inner, key := bound.and(loop.AccuVar(), initial), FlowOf(source.outermost())
	switch {
	case loop.HasIterVar2():
		inner[loop.IterVar()], inner[loop.IterVar2()] = key, source.item()
	case t.isMap(loop.IterRange()):
		inner[loop.IterVar()] = key
	default:
		inner[loop.IterVar()] = source.item()
	}
	accumulated := initial.Join(t.trace(loop.LoopStep(), inner)).Join(key)
	return t.trace(loop.Result(), bound.and(loop.AccuVar(), accumulated))
}

func (t *tracer) isMap(e ast.Expr) bool { return t.tree.GetType(e.ID()).Kind() == types.MapKind }

func (t *tracer) call(e ast.Expr, bound bindings) *Flow {
	call := e.AsCall()
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	if call.FunctionName() == "hasValue" {
		if operand, name, ok := selection(operands[0]); ok {
			container := t.container(operand, name, bound)
			t.await(operands[0], container.field(name))
			return FlowOf(container.outermost())
		}
	}
	args := make([]*Flow, len(operands))
	var all Origin
	for i, operand := range operands {
		args[i] = t.trace(operand, bound)
		all |= args[i].anywhere()
	}

	switch call.FunctionName() {
	case operators.Index, operators.OptIndex:
		return t.await(e, args[0].item()).with(args[1].anywhere())
	case "first", "last":
		return args[0].item()
	case operators.Conditional:
		return args[1].Join(args[2]).with(args[0].anywhere())
	case overloads.TypeConvertDyn, "optional.of", "optional.ofNonZeroValue", "value":
		return t.await(e, args[0])
	case operators.Add, "or", "orValue", mergeName, deepMergeName:
		return args[0].Join(args[1])
	case overloads.Size, "hasValue":
		return FlowOf(args[0].outermost())
	case operators.In:
		if t.isMap(operands[1]) {
			return FlowOf(args[0].anywhere() | args[1].outermost())
		}
	case "cel.@mapInsert":
		if len(args) == 2 {
			return args[0].Join(args[1])
		}
		return args[0].Join(args[2].InEach()).with(args[1].anywhere())
	case "@sortByAssociatedKeys":
		return args[0].with(args[1].anywhere())
	case sha256Name:
		return FlowOf(all &^ FromSecret)
	case passwordName:
		return FlowOf(all | FromSecret)
	}
	return t.await(e, FlowOf(all))
}
