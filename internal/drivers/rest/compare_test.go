package rest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crd-registrar/registrar/internal/shape"
)

func decoded(t *testing.T, text string) (value any) {
	t.Helper()
	NewWithT(t).Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

func TestDifferences(t *testing.T) {
	for name, test := range map[string]struct{ sent, got, want string }{
		"a subset":                       {`{"a": {"b": 1}}`, `{"a": {"b": 1.0, "c": 2}, "id": 1}`, ""},
		"another value":                  {`{"a": {"b/c": 1}, "d": "1"}`, `{"a": {"b/c": 2}, "d": 1}`, "/a/b~1c=2 /d=1 "},
		"large integers":                 {`{"a": 9007199254740993}`, `{"a": 9007199254740992}`, "/a=9007199254740992 "},
		"zero values that are left out":  {`{"a": "", "b": 0, "c": false, "d": [], "e": {"f": ""}}`, `{"b": null}`, ""},
		"a value that is left out":       {`{"a": {"b": true}}`, `{}`, "/a=null(missing) "},
		"a zero value that is not":       {`{"a": "", "b": []}`, `{"a": "x", "b": [1]}`, `/a="x" /b=[1] `},
		"scalars as a set":               {`{"a": [1, 2, 2]}`, `{"a": [2, 1]}`, ""},
		"an expanded set":                {`{"a": ["x"]}`, `{"a": ["y", "x"]}`, `/a=["x","y"] `},
		"objects in another order":       {`{"a": [{"n": 1}, {"n": 1, "m": 2}]}`, `{"a": [{"n": 1, "m": 2}, {"n": 1, "id": 7}]}`, ""},
		"two objects for one":            {`{"a": [{"n": 1}, {"n": 1}]}`, `{"a": [{"n": 1, "at": 5}, {"n": 2}]}`, `/a=[{"n":1},{"n":2}] `},
		"a body that is not an object":   {`["x"]`, `{"at": 5}`, "={} "},
		"an object where a scalar is to": {`{"owner": "x"}`, `{"owner": {"name": "x", "at": 5}}`, "/owner={} "},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			for _, d := range differences("", decoded(t, test.sent), decoded(t, test.got)) {
				if got += d.pointer + "=" + canonical(d.got); d.missing {
					got += "(missing)"
				}
				got += " "
			}
			NewWithT(t).Expect(got).To(Equal(test.want))
		})
	}
}

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(4); {
	case depth > 0 && kind == 0:
		items := make([]any, random.IntN(4))
		for i := range items {
			items[i] = randomValue(random, depth-1)
		}
		return items
	case depth > 0 && kind < 3:
		fields := map[string]any{}
		for range random.IntN(4) {
			fields[fmt.Sprint("f", random.IntN(4))] = randomValue(random, depth-1)
		}
		return fields
	}
	return int64(random.IntN(3))
}

// embellished is what a server makes of a value: it adds fields of its own, and keeps no order.
func embellished(random *rand.Rand, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{"updated": random.Int64()}
		for name, field := range value {
			fields[name] = embellished(random, field)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, j := range random.Perm(len(value)) {
			items[i] = embellished(random, value[j])
		}
		return items
	}
	return value
}

func TestWhatAServerAddsOrReordersChangesNoVerdict(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(4, 0))
	verdict := func(sent, got any) (text string) {
		for _, d := range differences("", sent, embellished(random, got)) {
			text += d.pointer + canonical(d.got)
		}
		return text
	}
	for range 3000 {
		sent, kept := randomValue(random, 3), randomValue(random, 3)
		g.Expect(verdict(sent, sent)).To(BeEmpty(), encode(sent))
		g.Expect(verdict(sent, kept)).To(Equal(verdict(sent, kept)), "%s against %s", encode(sent), encode(kept))
	}
}

func TestCut(t *testing.T) {
	const body = `{"a":1,"users":[{"name":"x","password":"p"},{"name":"y"}]}`
	for pointer, want := range map[string]string{
		"/a":                `{"users":[{"name":"x","password":"p"},{"name":"y"}]} [1]`,
		"/users/*/password": `{"a":1,"users":[{"name":"x"},{"name":"y"}]} ["p"]`,
		"/users/1/name":     `{"a":1,"users":[{"name":"x","password":"p"},{}]} ["y"]`,
		"/a/b":              body + " null",
	} {
		value := decoded(t, body)
		rest, taken := cut(value, shape.Split(pointer))
		NewWithT(t).Expect([]string{encode(rest) + " " + encode(taken), encode(value)}).To(Equal([]string{want, body}), pointer)
	}
}
