package expr

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"hash"
	"hash/fnv"
	"math"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

const (
	mergeName     = "merge"
	deepMergeName = "deepMerge"
	marshalName   = "json.marshal"
	unmarshalName = "json.unmarshal"
	sha256Name    = "hash.sha256"
	md5Name       = "hash.md5"
	fnvName       = "hash.fnv64a"
	setName       = "lists.setAtIndex"
	insertName    = "lists.insertAtIndex"
	removeName    = "lists.removeAtIndex"
)

// kroLibrary has the functions that carry kro's names and give its results. CEL checks the types of their arguments.
type kroLibrary struct{}

// ProgramOptions implements cel.Library.
func (kroLibrary) ProgramOptions() []cel.ProgramOption { return nil }

// CompileOptions implements cel.Library.
func (kroLibrary) CompileOptions() []cel.EnvOption {
	item := cel.TypeParamType("T")
	list, entries := cel.ListType(item), cel.MapType(cel.TypeParamType("K"), item)
	return append(randomFunctions(),
		cel.Function(mergeName, cel.MemberOverload("map_merge_map", []*cel.Type{entries, entries}, entries,
			cel.BinaryBinding(func(base, over ref.Val) ref.Val { return merge(base, over, false) }))),
		cel.Function(deepMergeName, cel.MemberOverload("dyn_deep_merge_dyn", []*cel.Type{cel.DynType, cel.DynType}, cel.DynType,
			cel.BinaryBinding(func(base, over ref.Val) ref.Val { return merge(base, over, true) }))),
		function(marshalName, marshal, cel.StringType, cel.DynType),
		function(unmarshalName, unmarshal, cel.DynType, cel.StringType),
		hashFunction(sha256Name, sha256.New),
		hashFunction(md5Name, md5.New),
		hashFunction(fnvName, func() hash.Hash { return fnv.New64a() }),
		function(setName, splice(1), list, list, cel.IntType, item),
		function(insertName, splice(0), list, list, cel.IntType, item),
		function(removeName, splice(1), list, list, cel.IntType),
		function("omit", func(...ref.Val) ref.Val { return types.OptionalNone }, cel.DynType),
	)
}

func function(name string, body func(...ref.Val) ref.Val, result *cel.Type, parameters ...*cel.Type) cel.EnvOption {
	return cel.Function(name, cel.Overload(name, parameters, result, cel.FunctionBinding(body)))
}

func merge(base, over ref.Val, deep bool) ref.Val {
	merged := map[ref.Val]ref.Val{}
	for _, layer := range []ref.Val{base, over} {
		mapper, ok := layer.(traits.Mapper)
		if !ok {
			return types.NoSuchOverloadErr()
		}
		for it := mapper.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			value := mapper.Get(key)
			if under, found := merged[key]; deep && found && under.Type() == types.MapType && value.Type() == types.MapType {
				value = merge(under, value, deep)
			}
			merged[key] = value
		}
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, merged)
}

func marshal(args ...ref.Val) ref.Val {
	value, err := (&converter{budget: &Budget{MaxBytes: math.MaxInt}, keepNulls: true}).toJSON(args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	encoded, err := json.Marshal(present(value))
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(encoded)
}

func unmarshal(args ...ref.Val) ref.Val {
	var value any
	if err := json.Unmarshal([]byte(textOf(args[0])), &value); err != nil {
		return types.NewErr("%s: %w", unmarshalName, err)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// hashFunction takes bytes as well as text, since that is how a Secret's data arrives.
func hashFunction(name string, newHash func() hash.Hash) cel.EnvOption {
	digest := cel.UnaryBinding(func(value ref.Val) ref.Val {
		content, _ := value.ConvertToType(types.BytesType).(types.Bytes)
		state := newHash()
		state.Write(content)
		return types.Bytes(state.Sum(nil))
	})
	return cel.Function(name,
		cel.Overload(name+"_string", []*cel.Type{cel.StringType}, cel.BytesType, digest),
		cel.Overload(name+"_bytes", []*cel.Type{cel.BytesType}, cel.BytesType, digest))
}

// splice returns a function of a list, an index and any new items, which take the place of so many removed ones.
func splice(removed int) func(...ref.Val) ref.Val {
	return func(args ...ref.Val) ref.Val {
		list, _ := args[0].(traits.Lister)
		items, index := itemsOf(list), intOf(args[1])
		if index < 0 || index > int64(len(items)-removed) {
			return types.NewErr("index out of bounds: %d", index)
		}
		return types.NewRefValList(types.DefaultTypeAdapter, slices.Replace(items, int(index), int(index)+removed, args[2:]...))
	}
}

func itemsOf(list traits.Lister) []ref.Val {
	var items []ref.Val
	for it := list.Iterator(); it.HasNext() == types.True; {
		items = append(items, it.Next())
	}
	return items
}
