package wire

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

func agreesWithKubernetes(t *testing.T, text []byte) {
	t.Helper()
	var want map[string]any
	refusal := utiljson.Unmarshal(text, &want)
	got, err := Decode(text)
	switch {
	case refusal != nil || want == nil:
		if err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	case err != nil || !reflect.DeepEqual(got, want):
		t.Errorf("%q: got %#v and %v, want %#v", text, got, err, want)
	}
}

func FuzzDecode(f *testing.F) {
	for _, text := range []string{
		`{}`, ` {"a": [], "b": {}, "c": null, "d": [true, false, ""]} `, `{"a": 1, "a": 2}`,
		`{"n": [0, -0, 1.0, 1e3, 9223372036854775807, 9223372036854775808, -1.5e-7]}`, `{"n": 1e999}`,
		`{"s": "\u00e9\ud83d\ude00\ud83d\n\"\\\/"}`, "{\"bad\xff\": \"\xc3\"}", `{"s": "` + strings.Repeat("é", longestText) + `"}`,
		`{"metadata": {"managedFields": [{"fieldsV1": {"f:a": {}}}, {"fieldsV1": {"f:b": {}}}, {"fieldsV1": 7}, []]}}`,
		``, `null`, `[]`, `7`, `{"a"}`, `{"a": }`, `{"a": [1,]}`, `{"a": [1`, `{1: 2}`, `{} {}`, `{}x`, `<html>`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(agreesWithKubernetes)
}

func randomValue(r *rand.Rand, depth int) any {
	switch r.IntN(4 + 2*min(depth, 1)) {
	case 0:
		return fmt.Sprint("text ", r.IntN(4*textSlots))
	case 1:
		return r.Int64() >> r.IntN(64)
	case 2:
		return r.NormFloat64()
	case 3:
		return []any{nil, true, false}[r.IntN(3)]
	case 4:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	}
	return randomObject(r, depth-1)
}

func randomObject(r *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for range r.IntN(5) {
		object[fmt.Sprint("key", r.IntN(4*textSlots))] = randomValue(r, depth)
	}
	return object
}

// There are more texts and field sets here than slots, so remembered ones collide.
func TestRandomObjectsSurviveBothWays(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		object := randomObject(r, 3)
		object["metadata"] = map[string]any{"managedFields": []any{map[string]any{"fieldsV1": randomObject(r, 0)}}}
		text, err := Encode(object)
		if decoded, _ := Decode(text); err != nil || !reflect.DeepEqual(decoded, object) {
			t.Fatalf("%s: got %v and %v", text, decoded, err)
		}
		agreesWithKubernetes(t, text)
	}
}

func TestUsersFieldsAreNeverShared(t *testing.T) {
	const text = `{"spec": {"metadata": {"managedFields": [{"fieldsV1": {"a": 1}}]}}, "fieldsV1": {"a": 1}}`
	var scribble func(value any)
	scribble = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, inner := range value {
				scribble(inner)
			}
			value["scribbled"] = true
		case []any:
			scribble(value[0])
		}
	}
	for range 20 {
		object, _ := Decode([]byte(text))
		scribble(object)
		agreesWithKubernetes(t, []byte(text))
	}
}

func TestFramesEndAsClientGoExpects(t *testing.T) {
	broken := errors.New("connection reset")
	const whole = `{"a": "}"}` + "\n" + `{"b":` + "\n" + `[1]}`
	for name, c := range map[string]struct {
		rest io.Reader
		want error
	}{
		"closed":              {strings.NewReader("\n"), io.EOF},
		"cut within a value":  {strings.NewReader(`{"c": `), io.ErrUnexpectedEOF},
		"broken":              {iotest.ErrReader(broken), broken},
		"broken within value": {io.MultiReader(strings.NewReader(`{"c`), iotest.ErrReader(broken)), broken},
	} {
		reader := framer{}.NewFrameReader(io.NopCloser(iotest.OneByteReader(io.MultiReader(strings.NewReader(whole), c.rest))))
		var got strings.Builder
		var err error
		for small := make([]byte, 4); err == nil || errors.Is(err, io.ErrShortBuffer); {
			var n int
			n, err = reader.Read(small)
			if got.Write(small[:n]); err == nil {
				got.WriteString("|")
			}
		}
		if want := `{"a": "}"}|{"b":` + "\n" + `[1]}|`; got.String() != want || err != c.want { //nolint:errorlint // Equality is the point.
			t.Errorf("%s: got %q and %#v, want %q and %v", name, got.String(), err, want, c.want)
		}
	}
}
