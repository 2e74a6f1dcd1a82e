package expr

import (
	"context"
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// CompileWhole compiles text that must be one expression, which gives a value of the wanted kind.
func (c *Compiler) CompileWhole(path, text string, wanted Kind) (*Template, []error) {
	t, mistakes := c.Compile(path, text, false)
	if len(mistakes) > 0 {
		return t, mistakes
	}
	if t.form != formWhole {
		return t, []error{Errorf(path, "must be one ${…} that gives %s, with nothing around it", wanted)}
	}
	if given := t.parts[0].expression.output.Kind; given != wanted && given != Any {
		return t, []error{t.locate(t.wrongKind(string(given), wanted))}
	}
	return t, nil
}

func (t *Template) wrongKind(given string, wanted Kind) error {
	return mistake(t.parts[0].expression.source, fmt.Sprintf("this is %s, but must be %s", given, wanted), showAll)
}

// Bool evaluates a template from CompileWhole. An empty optional or a null is false, and not found.
func (f *Filler) Bool(ctx context.Context, t *Template) (value, found bool, err error) {
	err = f.control(ctx, t, func(result ref.Val) error {
		if result.Type() != types.BoolType {
			return t.wrongKind("of type "+result.Type().TypeName(), Boolean)
		}
		value, found = result == types.True, true
		return nil
	})
	return value, found, err
}

// Items evaluates a template from CompileWhole to values for a variable; an empty optional or a null has none.
// Before it takes any, admit may refuse their number.
func (f *Filler) Items(ctx context.Context, t *Template, admit func(count int) error) (items []any, err error) {
	err = f.control(ctx, t, func(result ref.Val) error {
		list, ok := result.(traits.Lister)
		if !ok {
			return t.wrongKind("of type "+result.Type().TypeName(), List)
		}
		if err := admit(int(sizeOf(list))); err != nil {
			return err
		}
		for _, item := range itemsOf(list) {
			if item = unwrap(item); item != types.OptionalNone {
				items = append(items, item)
			}
		}
		return nil
	})
	return items, err
}

// control does not take a value that a child has yet to report for an answer, since an answer could prune.
func (f *Filler) control(ctx context.Context, t *Template, use func(ref.Val) error) error {
	e := t.parts[0].expression
	return t.locate(f.evaluate(ctx, e, t.secrecy(e), func(result ref.Val) error {
		if result = unwrap(result); result != types.OptionalNone && result != types.NullValue {
			return use(result)
		}
		if e.flow.outermost()&FromChild != 0 {
			return &UnresolvedError{Cause: AwaitsChild, Err: mistake(e.source, "there is no value yet; if there may never be one, use .orValue()", showAll)}
		}
		return nil
	}))
}
