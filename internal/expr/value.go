package expr

import "github.com/google/cel-go/common/types"

// Value is what is known of a value before evaluation. The zero Value may be anything, and has no origins.
type Value struct {
	Shape *Shape
	Flow  *Flow

	// celType stands in for Shape where the value is computed, and so need not be JSON.
	celType *types.Type
}

// Members describes a Directory.
type Members struct {
	Names []string
	// Member is called only for those that an expression names. It may compile other templates.
	Member func(name string) Value
}

// variable has one of the two.
type variable struct {
	Value
	Members
}

// Value describes what Filler.Variable returns.
func (t *Template) Value() Value {
	return Value{Flow: t.Flow(), celType: t.celType(true)}
}

// Item describes what Filler.Items returns.
func (t *Template) Item() Value {
	item := Value{Flow: t.Flow().item()}
	if list := t.celType(false); list.Kind() == types.ListKind {
		item.celType = withoutOptional(list.Parameters()[0])
	}
	return item
}

// Flow returns the origins of the parts of a template's value.
func (t *Template) Flow() *Flow {
	var flow *Flow
	for _, part := range t.parts {
		if part.expression != nil {
			flow = flow.Join(part.expression.flow)
		}
	}
	if t.form == formMap {
		fields := make(map[string]*Flow, len(t.keys))
		for i, key := range t.keys {
			fields[key] = t.children[i].Flow()
		}
		return newFlow(0, fields, nil)
	}
	for _, child := range t.children {
		flow = flow.Join(child.Flow().InEach())
	}
	return flow
}

// celType makes a literal map a CEL map and no object, so that it can be indexed, merged and looped over.
func (t *Template) celType(absentIsNull bool) *types.Type {
	switch t.form {
	case formText:
		return types.StringType
	case formList:
		return types.NewListType(commonType(t.children))
	case formMap:
		return types.NewMapType(types.StringType, commonType(t.children))
	case formWhole:
		e := t.parts[0].expression
		plain := withoutOptional(e.celType)
		switch {
		case plain.Kind() == types.NullTypeKind:
			return types.DynType
		case absentIsNull && plain != e.celType && plain == scalarTypes[e.output.Kind]:
			return types.NewNullableType(plain)
		}
		return plain
	default:
		if scalar, ok := scalarTypes[KindOf(t.literal)]; ok {
			return scalar
		}
		return types.DynType
	}
}

func commonType(templates []*Template) *types.Type {
	common := types.DynType
	for i, t := range templates {
		next := t.celType(false)
		if i > 0 && !next.IsExactType(common) {
			return types.DynType
		}
		common = next
	}
	return common
}
