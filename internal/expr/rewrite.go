package expr

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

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
