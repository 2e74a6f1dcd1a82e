package expr

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// interruptFrequency is the number of loop iterations between two looks at the context.
const interruptFrequency = 100

// expression is one checked CEL expression.
type expression struct {
	source    string
	program   cel.Program
	costLimit uint64

	celType *types.Type
	output  *Shape
	reads   []Read
	flow    *Flow
	// awaited says, by node, where a value that is missing there would come from.
	awaited             map[int64]Origin
	meetsSecret, random bool
}

func (c *Compiler) expression(source string, hidden secrecy) (*expression, error) {
	if known, found := c.compiled[source]; found {
		return known, nil
	}
	checked, err := c.check(source, hidden)
	if err != nil {
		return nil, err
	}
	tree := checked.NativeRep()
	edit := newRewriter(tree, c.provider)
	edit.everywhere(edit.unescapeField)
	e := &expression{
		source:    source,
		costLimit: c.scope.CostLimit,
		celType:   checked.OutputType(),
		output:    c.provider.outputShape(checked.OutputType()),
		reads:     readsOf(tree, c.declared),
	}
	for _, read := range e.reads {
		if name := read.Names[0]; len(read.Names) == 1 && c.variables[name].Member != nil {
			return nil, mistake(source, fmt.Sprintf("%s cannot be used as a whole; name one, as in %[1]s.NAME", name), hidden)
		}
	}
	edit.everywhere(edit.defaultToNull)
	edit.everywhere(edit.guardMember)

	flows := &tracer{tree: tree, variables: c.variables}
	e.flow = flows.trace(tree.Expr(), nil)
	e.awaited, e.meetsSecret = flows.awaited, flows.met&FromSecret != 0
	if e.awaited != nil {
		edit.everywhere(edit.isolateAccesses)
	}
	edit.everywhere(func(node ast.Expr) { e.random = edit.announcePassword(node) || e.random })
	edit.everywhere(edit.tameLoop)

	if e.program, err = plan(tree, c.scope.CostLimit); err != nil {
		return nil, mistake(source, detail(err.Error(), hidden), hidden)
	}
	c.compiled[source] = e
	return e, nil
}

func (c *Compiler) check(source string, hidden secrecy) (*cel.Ast, error) {
	if err := c.prepareEnv(); err != nil {
		return nil, err
	}
	parsed, issues := c.env.Parse(source)
	if issues.Err() != nil {
		return nil, explainSyntax(source, issues.Errors()[0].Message, hidden)
	}
	edit := newRewriter(parsed.NativeRep(), c.provider)
	edit.everywhere(edit.allowNullBranch)

	// This may be running inside the check of an expression that names a member.
	outerMiss := c.provider.firstMiss
	defer func() { c.provider.firstMiss = outerMiss }()
	c.provider.firstMiss = nil
	checked, issues := c.env.Check(parsed)
	if issues.Err() != nil {
		return nil, c.explainCheck(source, issues.Errors()[0].Message, hidden)
	}
	return checked, nil
}

// plan uses a shared environment, since a checked tree needs no declarations and a program would retain them.
func plan(tree *ast.AST, costLimit uint64) (cel.Program, error) {
	load := bareEnv
	if len(ast.MatchDescendants(ast.NavigateAST(tree), callsFunction)) > 0 {
		load = baseEnv
	}
	env, err := load()
	if err != nil {
		return nil, err
	}
	return env.PlanProgram(tree,
		cel.EvalOptions(cel.OptOptimize),
		cel.CostTracking(&costEstimator{limit: float64(costLimit)}),
		cel.CostLimit(costLimit),
		cel.CustomDecoratorV2(refuseInAdvance(env, costLimit)),
		cel.InterruptCheckFrequency(interruptFrequency),
	)
}

func callsFunction(e ast.NavigableExpr) bool {
	if e.Kind() == ast.CallKind {
		return !isAccess(e.AsCall().FunctionName())
	}
	return e.Kind() != ast.IdentKind && e.Kind() != ast.SelectKind && e.Kind() != ast.LiteralKind
}

func isAccess(function string) bool {
	return function == operators.Index || function == operators.OptIndex || function == operators.OptSelect
}
