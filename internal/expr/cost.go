package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"
)

// costEstimator adds to Kubernetes' costs two that would be free: sorting a map's keys for a loop that ends early,
// and adding lists, which is lazy and so can double a length at each step.
type costEstimator struct{ library.CostEstimator }

// CallCost implements interpreter.ActualCostEstimator.
func (e *costEstimator) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	switch {
	case function == orderedName && result.Type() == types.MapType:
		return new(uint64(sizeOf(result)))
	case function == operators.Add && result.Type() == types.ListType:
		return new(uint64(max(1, min(sizeOf(args[0]), sizeOf(args[1])))))
	}
	return e.CostEstimator.CallCost(function, overload, args, result)
}

// leastCosts are for the functions whose work is the product of their arguments' sizes. CEL charges for a call
// after it returns, and by then two long strings in one object could have taken all of the manager's memory.
var leastCosts = map[string]func(args []ref.Val) float64{
	"replace":  leastReplaceCost,
	"join":     leastJoinCost,
	"distinct": func(args []ref.Val) float64 { return sizeOf(args[0]) * sizeOf(args[0]) },
}

func leastReplaceCost(args []ref.Val) float64 {
	count := float64(strings.Count(textOf(args[0]), textOf(args[1])))
	if most, ok := args[len(args)-1].(types.Int); ok && most >= 0 {
		count = min(count, float64(most))
	}
	return count * float64(len(textOf(args[2]))) * common.StringTraversalCostFactor
}

func leastJoinCost(args []ref.Val) float64 {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return 0
	}
	length := (sizeOf(list) - 1) * float64(len(textOf(args[len(args)-1])))
	for it := list.Iterator(); it.HasNext() == types.True; {
		length += float64(len(textOf(it.Next())))
	}
	return length * common.StringTraversalCostFactor
}

// refuseInAdvance stops an evaluation before a call whose least cost is over the limit.
func refuseInAdvance(env *cel.Env, limit uint64) interpreter.InterpretableDecoratorV2 {
	return func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := step.(interpreter.InterpretableCall)
		if !ok || leastCosts[call.Function()] == nil {
			return step, nil
		}
		leastCost := leastCosts[call.Function()]
		invoke, err := implementation(env, call.Function())
		if err != nil {
			return nil, err
		}
		return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
			if leastCost(args) > float64(limit) {
				// As in cel-go's own tracker, which Eval recovers from: an error value could be absorbed by ||.
				panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
			}
			return invoke(args...)
		}), nil
	}
}

// implementation returns the binding that dispatches to a function's overloads.
func implementation(env *cel.Env, function string) (functions.FunctionOp, error) {
	bindings, err := env.Functions()[function].Bindings()
	if err != nil {
		return nil, fmt.Errorf("bind %s: %w", function, err)
	}
	index := slices.IndexFunc(bindings, func(binding *functions.Overload) bool { return binding.Operator == function })
	if index < 0 {
		return nil, fmt.Errorf("bind %s: it has no implementation", function)
	}
	if unary := bindings[index].Unary; unary != nil {
		return func(args ...ref.Val) ref.Val { return unary(args[0]) }, nil
	}
	return bindings[index].Function, nil
}

func sizeOf(value ref.Val) float64 {
	if sizer, ok := value.(traits.Sizer); ok {
		size, _ := sizer.Size().(types.Int)
		return float64(size)
	}
	return 0
}

func textOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}
