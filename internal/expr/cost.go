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

// costEstimator adds to Kubernetes' costs the least costs below, and two that would be free: sorting a map's keys
// for a loop that ends early, and adding lists, which is lazy and so can double a length at each step.
type costEstimator struct {
	library.CostEstimator
	limit float64
}

// CallCost implements interpreter.ActualCostEstimator.
func (e *costEstimator) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	switch {
	case function == orderedName && result.Type() == types.MapType:
		return new(uint64(sizeOf(result)))
	case function == operators.Add && result.Type() == types.ListType:
		return new(uint64(max(1, min(sizeOf(args[0]), sizeOf(args[1])))))
	}
	cost := e.CostEstimator.CallCost(function, overload, args, result)
	if leastCost := leastCosts[function]; leastCost != nil && cost == nil {
		return new(1 + uint64(max(0, leastCost(args, e.limit))))
	}
	return cost
}

// leastCosts are for the functions whose work can far exceed the cost of their arguments. CEL charges for a call
// after it returns, and by then two long strings in one object could have taken all of the manager's memory.
var leastCosts = map[string]func(args []ref.Val, limit float64) float64{
	"replace":  leastReplaceCost,
	"join":     leastJoinCost,
	"distinct": func(args []ref.Val, _ float64) float64 { return sizeOf(args[0]) * sizeOf(args[0]) },
	"flatten":  leastFlattenCost,
	"format":   weighAll,

	marshalName:   weighAll,
	deepMergeName: weighAll,
	sha256Name:    weighAll,
	md5Name:       weighAll,
	fnvName:       weighAll,
	seededIntName: weighAll,
	// Two bytes of JSON can make an item.
	unmarshalName: func(args []ref.Val, _ float64) float64 { return float64(len(textOf(args[0]))) / 2 },
	mergeName:     func(args []ref.Val, _ float64) float64 { return sizeOf(args[0]) + sizeOf(args[1]) },
	setName:       firstSize,
	insertName:    firstSize,
	removeName:    firstSize,

	seededStringName: func(args []ref.Val, limit float64) float64 {
		return float64(intOf(args[0]))*common.StringTraversalCostFactor + weighAll(args, limit)
	},
}

func firstSize(args []ref.Val, _ float64) float64 { return sizeOf(args[0]) }

func weighAll(args []ref.Val, limit float64) float64 {
	var weight float64
	for _, arg := range args {
		weight += weigh(arg, limit-weight)
	}
	return weight
}

// weigh returns the cost of visiting all of a value. It stops once that is over limit.
func weigh(value ref.Val, limit float64) float64 {
	weight := 1.0
	switch value := unwrap(value).(type) {
	case types.String:
		weight += float64(len(value)) * common.StringTraversalCostFactor
	case types.Bytes:
		weight += float64(len(value)) * common.StringTraversalCostFactor
	case traits.Iterable:
		mapper, isMap := value.(traits.Mapper)
		for it := value.Iterator(); weight <= limit && it.HasNext() == types.True; {
			item := it.Next()
			weight += weigh(item, limit-weight)
			if isMap {
				weight += weigh(mapper.Get(item), limit-weight)
			}
		}
	}
	return weight
}

func leastFlattenCost(args []ref.Val, limit float64) float64 {
	depth := int64(1)
	if len(args) > 1 {
		depth = intOf(args[1])
	}
	return countItems(args[0], depth, limit)
}

// countItems counts through depth levels of inner lists. It stops once the count is over limit.
func countItems(value ref.Val, depth int64, limit float64) float64 {
	list, ok := value.(traits.Lister)
	if !ok {
		return 0
	}
	count := sizeOf(list)
	for it := list.Iterator(); depth > 0 && count <= limit && it.HasNext() == types.True; {
		count += countItems(it.Next(), depth-1, limit-count)
	}
	return count
}

func leastReplaceCost(args []ref.Val, _ float64) float64 {
	count := float64(strings.Count(textOf(args[0]), textOf(args[1])))
	if most, ok := args[len(args)-1].(types.Int); ok && most >= 0 {
		count = min(count, float64(most))
	}
	return count * float64(len(textOf(args[2]))) * common.StringTraversalCostFactor
}

func leastJoinCost(args []ref.Val, _ float64) float64 {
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
			if leastCost(args, float64(limit)) > float64(limit) {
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
	binding := bindings[index]
	return func(args ...ref.Val) ref.Val {
		switch {
		case len(args) == 1 && binding.Unary != nil:
			return binding.Unary(args[0])
		case len(args) == 2 && binding.Binary != nil:
			return binding.Binary(args[0], args[1])
		}
		return binding.Function(args...)
	}, nil
}

func intOf(value ref.Val) int64 {
	number, _ := value.(types.Int)
	return int64(number)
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
