package modules

import (
	"fmt"
	"io"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSecretsAreHiddenInEachForm(t *testing.T) {
	g := NewWithT(t)
	object := func(kind string, data map[string]any) any {
		return map[string]any{"apiVersion": "v1", "kind": kind, "data": data}
	}
	seen := secrets{}
	seen.note(map[string]any{"items": []any{
		object("Secret", map[string]any{"quoted": "c2F5ICJoaSIK", "mistyped": int64(123456), "short": "YQ==", "absent": nil}),
		object("ConfigMap", map[string]any{"a": "public"}),
	}})
	err := seen.hide(fmt.Errorf(`c2F5ICJoaSIK, say "hi", "say \"hi\"", 123456, a, at a public <nil>: %w`, io.EOF))
	g.Expect(err).To(MatchError(`***, ***, "***", ***, ***, at *** public <nil>: EOF`))
	g.Expect(err).To(MatchError(io.EOF))
}
