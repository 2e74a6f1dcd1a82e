package expr

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Filler fills in templates for one object. It is not safe for concurrent use.
type Filler struct {
	Variables Variables
	// MaxBytes bounds the size, as JSON, of everything that this Filler returns.
	MaxBytes int
	// SkipUnresolved leaves out a field that reads a missing key or index, instead of failing.
	// A list goes as a whole, since a part of it would put items in the wrong places.
	SkipUnresolved bool

	usedBytes int
}

// Fill returns the JSON value of a template; it shares no map or list with anything. Its error is a FieldError.
func (f *Filler) Fill(ctx context.Context, t *Template) (any, error) {
	value, err := f.fill(ctx, t, f.SkipUnresolved)
	if f.SkipUnresolved && isUnresolved(err) {
		return nil, nil
	}
	return present(value), err
}

// omitted is the value of an empty optional. Unlike null, it is also dropped from a list.
type omitted struct{}

func present(value any) any {
	if value == (omitted{}) {
		return nil
	}
	return value
}

func isUnresolved(err error) bool {
	return errors.As(err, new(unresolvedError))
}

func (f *Filler) fill(ctx context.Context, t *Template, skipUnresolved bool) (value any, err error) {
	switch t.form {
	case formMap:
		return f.fillMap(ctx, t, skipUnresolved)
	case formList:
		return f.fillList(ctx, t)
	case formLiteral:
		value, err = t.literal, f.charge(scalarSize(t.literal))
	case formWhole:
		value, err = f.evaluate(ctx, t, t.parts[0].expression)
	case formText:
		value, err = f.fillText(ctx, t)
	}
	return value, t.locate(err)
}

func (t *Template) locate(err error) error {
	if err == nil {
		return nil
	}
	return &FieldError{Path: t.path, Err: err}
}

func (f *Filler) fillMap(ctx context.Context, t *Template, skipUnresolved bool) (any, error) {
	fields := make(map[string]any, len(t.keys))
	var unresolved error
	for i, key := range t.keys {
		value, err := f.fill(ctx, t.children[i], skipUnresolved)
		if skipUnresolved && isUnresolved(err) {
			unresolved = err
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := f.setField(fields, key, value); err != nil {
			return nil, t.locate(err)
		}
	}
	if len(fields) == 0 && unresolved != nil {
		return nil, unresolved
	}
	return fields, t.locate(f.charge(bracketsSize))
}

func (f *Filler) fillList(ctx context.Context, t *Template) (any, error) {
	items := make([]any, 0, len(t.children))
	for _, child := range t.children {
		item, err := f.fill(ctx, child, false)
		if err != nil {
			return nil, err
		}
		if item != (omitted{}) {
			items = append(items, item)
		}
	}
	return items, t.locate(f.charge(bracketsSize + len(items)))
}

func (f *Filler) fillText(ctx context.Context, t *Template) (string, error) {
	var text strings.Builder
	for _, part := range t.parts {
		if part.expression == nil {
			if err := f.charge(len(part.text)); err != nil {
				return "", err
			}
			text.WriteString(part.text)
			continue
		}
		value, err := f.evaluate(ctx, t, part.expression)
		if err != nil {
			return "", err
		}
		switch value := present(value).(type) {
		case nil:
			return "", unresolvedError{mistake(part.expression.source,
				"there is no value to put into the text; give a default, as with .?field.orValue('')", t.secret)}
		case float64:
			text.WriteString(strconv.FormatFloat(value, 'f', -1, 64))
		case []any, map[string]any:
			return "", t.checkFitsText(part.expression, KindOf(value))
		default:
			fmt.Fprint(&text, value)
		}
	}
	return text.String(), nil
}

func (f *Filler) evaluate(ctx context.Context, t *Template, e *expression) (any, error) {
	result, err := e.evaluate(ctx, f.Variables, t.secret)
	if err != nil {
		return nil, err
	}
	value, err := f.toJSON(result)
	if err != nil {
		return nil, mistake(e.source, err.Error(), t.secret)
	}
	return value, nil
}
