package expr

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// interruptFrequency is the number of loop iterations between two looks at the context.
const interruptFrequency = 100

// Variables are the JSON values of a Scope's variables, each after its Shape's Conform.
type Variables map[string]any

// expression is one checked CEL expression.
type expression struct {
	source    string
	program   cel.Program
	output    *Shape
	reads     []Read
	costLimit uint64
}

func (c *Compiler) expression(source string, secret bool) (*expression, error) {
	if known, found := c.compiled[source]; found {
		return known, nil
	}
	if err := c.prepareEnv(); err != nil {
		return nil, err
	}
	parsed, issues := c.env.Parse(source)
	if issues.Err() != nil {
		return nil, explainSyntax(source, issues.Errors()[0].Message, secret)
	}
	c.provider.firstMiss = nil
	checked, issues := c.env.Check(parsed)
	if issues.Err() != nil {
		return nil, c.explainCheck(source, issues.Errors()[0].Message, secret)
	}

	tree := checked.NativeRep()
	edit := newRewriter(tree, c.provider)
	edit.everywhere(edit.unescapeField)
	compiled := &expression{
		source:    source,
		output:    c.provider.outputShape(checked.OutputType()),
		reads:     readsOf(tree, c.variables),
		costLimit: c.scope.CostLimit,
	}
	edit.everywhere(edit.defaultToNull)
	edit.everywhere(edit.tameLoop)

	var err error
	if compiled.program, err = plan(tree, c.scope.CostLimit); err != nil {
		return nil, mistake(source, detail(err.Error(), secret), secret)
	}
	c.compiled[source] = compiled
	return compiled, nil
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
		cel.CostTracking(&costEstimator{}),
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

func (e *expression) evaluate(ctx context.Context, variables Variables, secret bool) (ref.Val, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	value, _, err := e.program.ContextEval(ctx, map[string]any(variables))
	if err == nil {
		return value, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if stop, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && stop.Cause == interpreter.CostLimitExceeded {
		return nil, mistake(e.source,
			fmt.Sprintf("the CEL cost is over the limit of %d; raise it with --max-expression-cost", e.costLimit), secret)
	}
	return nil, explainEvaluation(e.source, err.Error(), secret)
}
