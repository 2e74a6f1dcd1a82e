package expr_test

import (
	"math/rand"
	"slices"
	"strconv"
	"testing"

	"github.com/crd-registrar/registrar/internal/expr"
)

func TestSplitPathUndoesItsMaking(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	pieces := []string{"a", "0", ".", "/", "[", "]", `"`, "'", "`", `\`, " ", "\n", "*", "é"}
	for range 2000 {
		path, want := "spec", []string{"spec"}
		for range random.Intn(5) {
			var step string
			for range random.Intn(4) {
				step += pieces[random.Intn(len(pieces))]
			}
			index := random.Intn(20)
			path, want = expr.FieldPath(path, step), append(want, step)
			if index%2 == 0 {
				path, want = expr.ItemPath(path, index), append(want, strconv.Itoa(index))
			}
		}
		if got := expr.SplitPath(path); !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", path, got, want)
		}
	}
}
