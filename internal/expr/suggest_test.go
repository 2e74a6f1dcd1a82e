package expr_test

import (
	"strings"
	"testing"

	"github.com/crd-registrar/registrar/internal/expr"
)

func TestOnlyANearNameIsSuggested(t *testing.T) {
	for name, near := range map[string]bool{"boolen": true, "Booléan": true, "string": false, "日本語の名前です": false} {
		if got := expr.Suggest(name, []string{"boolean"}); strings.Contains(got, "boolean") != near {
			t.Errorf("%s gives %q", name, got)
		}
	}
}
