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

// toJSON copies a CEL value. It counts bytes as it goes, since a cheap expression can describe a vast value.
// Its errors quote no value.
func (f *Filler) toJSON(value ref.Val) (any, error) {
	switch value := value.(type) {
	case *types.Optional:
		if !value.HasValue() {
			return omitted{}, nil
		}
		return f.toJSON(value.GetValue())
	case traits.Mapper:
		return f.mapToJSON(value)
	case traits.Lister:
		return f.listToJSON(value)
	}
	scalar, err := scalarToJSON(value)
	if err != nil {
		return nil, err
	}
	return scalar, f.charge(scalarSize(scalar))
}

func (f *Filler) mapToJSON(mapper traits.Mapper) (any, error) {
	fields := map[string]any{}
	for _, key := range sortedKeys(mapper) {
		name, ok := key.(types.String)
		if !ok {
			return nil, fmt.Errorf("a map's keys must be strings, not %s; convert them with string()", key.Type().TypeName())
		}
		value, err := f.toJSON(mapper.Get(key))
		if err != nil {
			return nil, err
		}
		if err := f.setField(fields, string(name), value); err != nil {
			return nil, err
		}
	}
	return fields, f.charge(bracketsSize)
}

func (f *Filler) listToJSON(lister traits.Lister) (any, error) {
	items := []any{}
	for it := lister.Iterator(); it.HasNext() == types.True; {
		item, err := f.toJSON(it.Next())
		if err != nil {
			return nil, err
		}
		// A dropped item is charged too, or a vast list of them would never end.
		if err := f.charge(len(",")); err != nil {
			return nil, err
		}
		if item != (omitted{}) {
			items = append(items, item)
		}
	}
	return items, f.charge(bracketsSize)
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
	case types.Bytes:
		return base64.StdEncoding.EncodeToString(typed), nil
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

// setField drops a null, which server-side apply would not store.
func (f *Filler) setField(fields map[string]any, key string, value any) error {
	if present(value) != nil {
		fields[key] = value
	}
	return f.charge(len(key) + keySize)
}

func (f *Filler) charge(size int) error {
	f.usedBytes += size
	if f.usedBytes > f.MaxBytes {
		return fmt.Errorf("the output is over the limit of %d bytes; raise it with --max-output-bytes", f.MaxBytes)
	}
	return nil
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
