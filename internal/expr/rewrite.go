package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// randomnessName cannot be written in an expression. It is read just before a password is drawn, and is true.
const randomnessName = "@randomness"

// rewriter edits a checked expression so that it can run on plain JSON values, with no wrappers around them.
type rewriter struct {
	ast.ExprFactory
	tree     *ast.AST
	provider *shapeProvider
	lastID   int64
}

func newRewriter(tree *ast.AST, provider *shapeProvider) *rewriter {
	return &rewriter{ExprFactory: ast.NewExprFactory(), tree: tree, provider: provider, lastID: ast.MaxID(tree)}
}

func (r *rewriter) everywhere(edit func(ast.Expr)) {
	ast.PostOrderVisit(r.tree.Expr(), ast.NewExprVisitor(edit))
}

func (r *rewriter) nextID() int64 {
	r.lastID++
	return r.lastID
}

// unescapeField makes a selection name its field as it is stored.
func (r *rewriter) unescapeField(e ast.Expr) {
	operand, written, ok := selection(e)
	if !ok {
		return
	}
	object, ok := r.provider.objects[withoutOptional(r.tree.GetType(operand.ID())).TypeName()]
	if !ok {
		return
	}
	switch name := object.storedName(written); {
	case name == written:
	case e.Kind() == ast.CallKind:
		key := e.AsCall().Args()[1]
		key.SetKindCase(r.NewLiteral(key.ID(), types.String(name)))
	case e.AsSelect().IsTestOnly():
		e.SetKindCase(r.NewPresenceTest(e.ID(), operand, name))
	default:
		e.SetKindCase(r.NewSelect(e.ID(), operand, name))
	}
}

// defaultToNull lets a nullable field be read although Conform, for the sake of has() and .?, removes its null.
func (r *rewriter) defaultToNull(e ast.Expr) {
	if e.Kind() != ast.SelectKind || e.AsSelect().IsTestOnly() {
		return
	}
	operand, name := e.AsSelect().Operand(), e.AsSelect().FieldName()
	object, ok := r.provider.objects[r.tree.GetType(operand.ID()).TypeName()]
	if !ok || !object.Field(name).Nullable {
		return
	}
	optional := r.NewCall(r.nextID(), operators.OptSelect, operand, r.NewLiteral(r.nextID(), types.String(name)))
	e.SetKindCase(r.NewMemberCall(e.ID(), "orValue", optional, r.NewLiteral(r.nextID(), types.NullValue)))
}

// allowNullBranch lets `condition ? value : null` pass the type checker whatever the type of value.
func (r *rewriter) allowNullBranch(e ast.Expr) {
	if e.AsCall().FunctionName() == operators.Conditional {
		r.wrapOperands(e, func(operand ast.Expr) bool { return operand.AsLiteral() == types.NullValue })
	}
}

// isolateAccesses makes a missing key in a branch or an index fail under its own node's ID. cel-go would evaluate
// it as part of the expression around it, which may have other origins.
func (r *rewriter) isolateAccesses(e ast.Expr) {
	if function := e.AsCall().FunctionName(); function == operators.Conditional || isAccess(function) {
		r.wrapOperands(e, func(operand ast.Expr) bool { return operand.Kind() == ast.SelectKind || operand.Kind() == ast.CallKind })
	}
}

// wrapOperands puts dyn() around the chosen operands of an operator, other than the first.
func (r *rewriter) wrapOperands(e ast.Expr, chosen func(ast.Expr) bool) {
	operands := slices.Clone(e.AsCall().Args())
	for i := 1; i < len(operands); i++ {
		if chosen(operands[i]) {
			operands[i] = r.NewCall(r.nextID(), overloads.TypeConvertDyn, operands[i])
		}
	}
	e.SetKindCase(r.NewCall(e.ID(), e.AsCall().FunctionName(), operands...))
}

// guardMember makes has(inputs.x.a.b) a guard for inputs.x too. Otherwise the very test that an author wrote to
// cope with its absence would switch the child off.
func (r *rewriter) guardMember(e ast.Expr) {
	if e.Kind() != ast.SelectKind || !e.AsSelect().IsTestOnly() {
		return
	}
	for link := e.AsSelect().Operand(); ; {
		operand := link.AsSelect().Operand()
		switch {
		case isAccess(link.AsCall().FunctionName()):
			operand = link.AsCall().Args()[0]
		case link.Kind() != ast.SelectKind:
			return
		case r.provider.objects[r.tree.GetType(operand.ID()).TypeName()].member != nil:
			name := r.NewLiteral(r.nextID(), types.String(link.AsSelect().FieldName()))
			link.SetKindCase(r.NewCall(link.ID(), operators.OptSelect, operand, name))
			return
		}
		link = operand
	}
}

// announcePassword lets an evaluation see that it draws a password, and reports whether e is such a call.
func (r *rewriter) announcePassword(e ast.Expr) bool {
	if e.AsCall().FunctionName() != passwordName {
		return false
	}
	length := r.NewCall(r.nextID(), operators.Conditional,
		r.NewIdent(r.nextID(), randomnessName), e.AsCall().Args()[0], r.NewLiteral(r.nextID(), types.IntZero))
	e.SetKindCase(r.NewCall(e.ID(), passwordName, length))
	return true
}

// tameLoop makes a loop visit a map in the order of its keys, wherever the map came from, and run in linear time.
func (r *rewriter) tameLoop(e ast.Expr) {
	if e.Kind() != ast.ComprehensionKind {
		return
	}
	loop := e.AsComprehension()
	ordered := r.NewCall(r.nextID(), orderedName, loop.IterRange())
	e.SetKindCase(r.NewComprehensionTwoVar(e.ID(), ordered, loop.IterVar(), loop.IterVar2(),
		loop.AccuVar(), loop.AccuInit(), r.forgetLastIteration(loop.LoopCondition()), loop.LoopStep(), loop.Result()))
}

// forgetLastIteration returns `true ? condition : false`, in which the unused branch has the ID of the whole.
//
// cel-go's cost tracker leaves each iteration's results on a stack that it searches at every step, so one long
// loop takes minutes to reach the cost limit. After a conditional it cuts that stack back to the branches' IDs,
// which here means back to the previous iteration's condition.
func (r *rewriter) forgetLastIteration(condition ast.Expr) ast.Expr {
	id := r.nextID()
	return r.NewCall(id, operators.Conditional, r.NewLiteral(r.nextID(), types.True), condition, r.NewLiteral(id, types.False))
}

// selection takes apart a.b, has(a.b), a.?b, a["b"] and a[?"b"].
func selection(e ast.Expr) (operand ast.Expr, field string, ok bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), true
	}
	if e.Kind() != ast.CallKind || !isAccess(e.AsCall().FunctionName()) {
		return nil, "", false
	}
	args := e.AsCall().Args()
	key, ok := args[1].AsLiteral().(types.String)
	return args[0], string(key), ok
}
