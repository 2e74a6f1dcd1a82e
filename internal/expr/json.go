package expr

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// The bytes that JSON puts around a value.
const (
	bracketsSize = len(`{}`)
	keySize      = len(`"":,`)
)

// Budget bounds the size of values as JSON.
type Budget struct {
	MaxBytes  int
	usedBytes int
}

// Charge counts bytes, and fails once they are over the limit.
func (b *Budget) Charge(size int) error {
	b.usedBytes += size
	if b.usedBytes > b.MaxBytes {
		return limitError{fmt.Errorf("the output is over the limit of %d bytes; raise it with --max-output-bytes", b.MaxBytes)}
	}
	return nil
}

// omitted is the value of an empty optional. Unlike null, it is also dropped from a list.
type omitted struct{}

func isOmitted(value any) bool {
	_, is := value.(omitted)
	return is
}

func present(value any) any {
	if isOmitted(value) {
		return nil
	}
	return value
}

// unwrap returns what an optional holds, types.OptionalNone if it is empty, and any other value as it is.
func unwrap(value ref.Val) ref.Val {
	optional, isOptional := value.(*types.Optional)
	switch {
	case !isOptional:
		return value
	case optional.HasValue():
		return unwrap(optional.GetValue())
	}
	return types.OptionalNone
}

type converter struct {
	budget *Budget
	// A null in a map is dropped by default, since server-side apply would not store it.
	keepNulls bool
	rawBytes  bool
}

// toJSON copies a CEL value. It counts bytes as it goes, since a cheap expression can describe a vast value.
// Its errors quote no value.
func (c *converter) toJSON(value ref.Val) (any, error) {
	switch value := value.(type) {
	case *types.Optional:
		if !value.HasValue() {
			return omitted{}, nil
		}
		return c.toJSON(value.GetValue())
	case types.Bytes:
		if err := c.budget.Charge(base64.StdEncoding.EncodedLen(len(value)) + len(`""`)); err != nil {
			return nil, err
		}
		if c.rawBytes {
			return string(value), nil
		}
		return base64.StdEncoding.EncodeToString(value), nil
	case traits.Mapper:
		return c.mapToJSON(value)
	case traits.Lister:
		return c.listToJSON(value)
	}
	scalar, err := scalarToJSON(value)
	if err != nil {
		return nil, err
	}
	return scalar, c.budget.Charge(scalarSize(scalar))
}

func (c *converter) mapToJSON(mapper traits.Mapper) (any, error) {
	fields := map[string]any{}
	for _, key := range sortedKeys(mapper) {
		name, ok := key.(types.String)
		if !ok {
			return nil, fmt.Errorf("a map's keys must be strings, not %s; convert them with string()", key.Type().TypeName())
		}
		value, err := c.toJSON(mapper.Get(key))
		if err != nil {
			return nil, err
		}
		if err := c.budget.Charge(len(name) + keySize); err != nil {
			return nil, err
		}
		if !isOmitted(value) && (value != nil || c.keepNulls) {
			fields[string(name)] = value
		}
	}
	return fields, c.budget.Charge(bracketsSize)
}

func (c *converter) listToJSON(lister traits.Lister) (any, error) {
	items := []any{}
	for it := lister.Iterator(); it.HasNext() == types.True; {
		item, err := c.toJSON(it.Next())
		if err != nil {
			return nil, err
		}
		// A dropped item is charged too, or a vast list of them would never end.
		if err := c.budget.Charge(len(",")); err != nil {
			return nil, err
		}
		if !isOmitted(item) {
			items = append(items, item)
		}
	}
	return items, c.budget.Charge(bracketsSize)
}

func scalarToJSON(value ref.Val) (any, error) {
	switch typed := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.String:
		return value.Value(), nil
	case types.Uint:
		if typed > math.MaxInt64 {
			return nil, errors.New("the result is too large for a 64-bit integer")
		}
		return int64(typed), nil
	case types.Double:
		if math.IsNaN(float64(typed)) || math.IsInf(float64(typed), 0) {
			return nil, errors.New("the result is not a finite number")
		}
		return jsonNumber(float64(typed)), nil
	case types.Timestamp:
		return typed.UTC().Format(time.RFC3339Nano), nil
	case types.Duration, apiservercel.Quantity, *apiservercel.Quantity,
		apiservercel.URL, apiservercel.IP, apiservercel.CIDR, apiservercel.Semver:
		return fmt.Sprint(value.Value()), nil
	}
	return nil, fmt.Errorf("a value of type %s cannot be written as JSON", value.Type().TypeName())
}

// jsonNumber returns a number as it would come back from the API server, so that the two compare equal.
func jsonNumber(number float64) any {
	if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
		return int64(number)
	}
	return number
}

func scalarSize(value any) int {
	var digits [32]byte
	switch value := value.(type) {
	case string:
		return len(value) + len(`""`)
	case int64:
		return len(strconv.AppendInt(digits[:0], value, 10))
	case float64:
		return len(strconv.AppendFloat(digits[:0], value, 'g', -1, 64))
	}
	return len("null")
}
