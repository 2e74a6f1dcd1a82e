package expr

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// orderedName cannot be written in an expression; only the rewriter calls it.
const orderedName = "@ordered"

// orderedFunction fixes the order of a map's keys and returns any other value as it is. In Go's random order,
// a list made from a map would differ at each render, and so be written again for ever.
func orderedFunction() cel.EnvOption {
	return cel.Function(orderedName, cel.Overload(orderedName, []*cel.Type{cel.DynType}, cel.DynType,
		cel.UnaryBinding(func(value ref.Val) ref.Val {
			if mapper, ok := value.(traits.Mapper); ok {
				return orderedMap{mapper}
			}
			return value
		})))
}

type orderedMap struct{ traits.Mapper }

// Iterator implements traits.Iterable.
func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(types.DefaultTypeAdapter, sortedKeys(m.Mapper)).Iterator()
}

func sortedKeys(mapper traits.Mapper) []ref.Val {
	var keys []ref.Val
	for it := mapper.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, compareKeys)
	return keys
}

func compareKeys(a, b ref.Val) int {
	if order := cmp.Compare(a.Type().TypeName(), b.Type().TypeName()); order != 0 {
		return order
	}
	if comparer, ok := a.(traits.Comparer); ok {
		if order, ok := comparer.Compare(b).(types.Int); ok {
			return int(order)
		}
	}
	return cmp.Compare(types.Format(a), types.Format(b))
}
