package expr

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// shapeProvider shows Shapes to CEL's type checker, naming each object type when an expression first reaches it.
// Kubernetes' DeclTypeProvider declares a whole schema at once, and hides preserved unknown fields.
type shapeProvider struct {
	types.Provider
	objects map[string]objectType
	// names gives a Shape one type, so that the same field of two children of a kind can be compared or joined.
	names map[*Shape]string
	// firstMiss is the first field that the checker asked for in vain since this was reset.
	firstMiss *missedField
}

type objectType struct {
	*Shape
	// path is the way by which the object was last reached.
	path   string
	member func(name string) Value
}

type missedField struct {
	owner objectType
	name  string
}

var scalarTypes = map[Kind]*types.Type{
	Boolean: types.BoolType, Integer: types.IntType, Number: types.DoubleType, String: types.StringType, Bytes: types.BytesType,
}

func newShapeProvider(base types.Provider) *shapeProvider {
	return &shapeProvider{Provider: base, objects: map[string]objectType{}, names: map[*Shape]string{}}
}

// variableType is like valueType, but keeps the declared fields of an open object checked.
func (p *shapeProvider) variableType(name string, variable variable) *types.Type {
	if variable.Member != nil {
		members := &Shape{Kind: Object, Fields: make(map[string]*Shape, len(variable.Names))}
		for _, member := range variable.Names {
			members.Fields[member] = anyShape
		}
		return p.declareObject(objectType{Shape: members, path: name, member: variable.Member})
	}
	if variable.Shape != nil && variable.Shape.Kind == Object {
		return p.declareObject(objectType{Shape: variable.Shape, path: name})
	}
	return p.valueType(name, variable.Value)
}

func (p *shapeProvider) valueType(path string, value Value) *types.Type {
	if value.Shape != nil {
		return p.typeOf(path, value.Shape)
	}
	return cmp.Or(value.celType, types.DynType)
}

func (p *shapeProvider) typeOf(path string, shape *Shape) *types.Type {
	switch scalar, isScalar := scalarTypes[shape.Kind]; {
	case isScalar && shape.Nullable:
		return types.NewNullableType(scalar)
	case isScalar:
		return scalar
	case shape.Kind == List:
		return types.NewListType(p.typeOf(path+"[*]", shape.Element))
	case shape.Kind == Map:
		return types.NewMapType(types.StringType, p.typeOf(path+"[*]", shape.Element))
	case shape.Kind == Object && !shape.Open:
		return p.declareObject(objectType{Shape: shape, path: path})
	}
	return types.DynType
}

func (p *shapeProvider) declareObject(object objectType) *types.Type {
	name, isNamed := p.names[object.Shape]
	if !isNamed {
		// Were the name just the path, the checker would read self.spec as the name of a type.
		name = "object(" + object.path + ")"
		if _, isTaken := p.objects[name]; isTaken {
			name += strconv.Itoa(len(p.objects))
		}
		p.names[object.Shape] = name
	}
	p.objects[name] = object
	return types.NewObjectType(name)
}

// FindStructType implements types.Provider.
func (p *shapeProvider) FindStructType(name string) (*types.Type, bool) {
	if _, found := p.objects[name]; found {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return p.Provider.FindStructType(name)
}

// FindStructFieldType implements types.Provider.
func (p *shapeProvider) FindStructFieldType(typeName, written string) (*types.FieldType, bool) {
	object, found := p.objects[typeName]
	if !found {
		return p.Provider.FindStructFieldType(typeName, written)
	}
	name := object.storedName(written)
	field := object.Field(name)
	if field == nil {
		if p.firstMiss == nil {
			p.firstMiss = &missedField{owner: object, name: written}
		}
		return nil, false
	}
	value := Value{Shape: field}
	if object.member != nil {
		value = object.member(name)
	}
	return &types.FieldType{Type: p.valueType(FieldPath(object.path, name), value)}, true
}

// storedName undoes Kubernetes' escaping, such as max__dash__age, where that gives a declared field.
func (s *Shape) storedName(written string) string {
	if s.Fields[written] == nil {
		if name, ok := apiservercel.Unescape(written); ok && s.Fields[name] != nil {
			return name
		}
	}
	return written
}

func (s *Shape) fieldNames() []string {
	return slices.Sorted(maps.Keys(s.Fields))
}

// outputShape is the shape of the JSON that a value of type t becomes.
func (p *shapeProvider) outputShape(t *types.Type) *Shape {
	t = withoutOptional(t)
	switch t.Kind() {
	case types.BoolKind:
		return &Shape{Kind: Boolean}
	case types.IntKind, types.UintKind:
		return &Shape{Kind: Integer}
	case types.DoubleKind:
		return &Shape{Kind: Number}
	case types.BytesKind:
		return &Shape{Kind: Bytes}
	case types.StringKind, types.TimestampKind, types.DurationKind:
		return stringShape
	case types.ListKind:
		return &Shape{Kind: List, Element: p.outputShape(t.Parameters()[0])}
	case types.MapKind:
		return &Shape{Kind: Map, Element: p.outputShape(t.Parameters()[1])}
	case types.StructKind, types.OpaqueKind:
		if object, found := p.objects[t.TypeName()]; found {
			return object.Shape
		}
		return stringShape // A quantity, URL, address or version.
	default:
		return anyShape
	}
}

func withoutOptional(t *types.Type) *types.Type {
	for t.TypeName() == types.OptionalType.TypeName() && len(t.Parameters()) == 1 {
		t = t.Parameters()[0]
	}
	return t
}
