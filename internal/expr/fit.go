package expr

// CheckFits returns a FieldError for each part of t that a field of the declared shape would prune or refuse.
// What is known only at evaluation is taken to fit.
func (t *Template) CheckFits(declared *Shape) []error {
	if declared.Kind == Any {
		return nil
	}
	switch t.form {
	case formLiteral:
		return fit(t.path, &Shape{Kind: KindOf(t.literal)}, declared)
	case formWhole:
		return fit(t.path, t.parts[0].expression.output, declared)
	case formText:
		return fit(t.path, stringShape, declared)
	case formList:
		if declared.Kind != List {
			return mismatch(t.path, List, declared)
		}
	case formMap:
		if !holds(declared.Kind, Object) {
			return mismatch(t.path, Object, declared)
		}
	}
	var mistakes []error
	for i, child := range t.children {
		if t.form == formList {
			mistakes = append(mistakes, child.CheckFits(declared.Element)...)
		} else if field := declared.Field(t.keys[i]); field != nil {
			mistakes = append(mistakes, child.CheckFits(field)...)
		} else {
			mistakes = append(mistakes, noRoom(child.path, t.keys[i], declared))
		}
	}
	return mistakes
}

func fit(path string, given, declared *Shape) []error {
	switch {
	case given.Kind == Any || declared.Kind == Any:
		return nil
	case !holds(declared.Kind, given.Kind):
		return mismatch(path, given.Kind, declared)
	case given.Element != nil && declared.Element != nil:
		return fit(path+"[*]", given.Element, declared.Element)
	}
	var mistakes []error
	for _, name := range given.fieldNames() {
		if field := declared.Field(name); field != nil {
			mistakes = append(mistakes, fit(FieldPath(path, name), given.Fields[name], field)...)
		} else {
			mistakes = append(mistakes, noRoom(FieldPath(path, name), name, declared))
		}
	}
	return mistakes
}

func holds(declared, given Kind) bool {
	switch declared {
	case Integer, String:
		return given == declared || given == IntOrString
	case Number:
		return given == Number || given == Integer || given == IntOrString
	case IntOrString:
		return given == IntOrString || given == Integer || given == String
	case Map, Object:
		return given == Map || given == Object
	default:
		return given == declared
	}
}

func mismatch(path string, given Kind, declared *Shape) []error {
	return []error{Errorf(path, "this is %s, but the CRD's schema declares %s", given, declared.Kind)}
}

func noRoom(path, name string, declared *Shape) error {
	return Errorf(path, "the CRD's schema has no such field, so it would be pruned%s", fieldHint(name, declared))
}
