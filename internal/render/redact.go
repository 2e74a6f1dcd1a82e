package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/redact"
)

// noteSecrets takes the values of a Secret, and those at an object's sensitive pointers. The object may be nil.
func noteSecrets(known *redact.Secrets, object *unstructured.Unstructured, isSecret bool, sensitive []string) {
	if object == nil {
		return
	}
	if isSecret {
		known.AddSecret(object.Object)
	}
	known.AddAt(object.Object, sensitive)
}

// Conceal is for Cluster.Live to call. The values at these pointers of the stored child are then redacted too, since
// the server may quote them when it rejects the child.
func (c *Child) Conceal(stored *unstructured.Unstructured, sensitive []string) {
	if stored != nil {
		c.concealed.AddAt(stored.Object, sensitive)
	}
}

// Redact masks every Secret value that the run saw or produced, whether plain, in base64 or quoted.
// It is for text from elsewhere, such as the API server's errors: Run's errors and Status hold no such value.
func (o *Output) Redact(text string) string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.run.secrets.Text(text)
}
