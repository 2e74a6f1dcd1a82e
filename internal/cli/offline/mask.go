package offline

import (
	"github.com/go-openapi/jsonpointer"

	"github.com/crd-registrar/registrar/internal/render"
)

// Masked stands for a value that was computed from a Secret.
const Masked = "<masked>"

func mask(child *render.Child) {
	for _, path := range child.Sensitive {
		pointer, _ := jsonpointer.New(path)
		_, _ = pointer.Set(child.Object.Object, Masked)
	}
}
