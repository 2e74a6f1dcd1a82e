package render

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/jsonedit"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

var credentialHeader = regexp.MustCompile(`(?i)auth|token|secret|password|cookie|api-?key`)

// Reply is what expressions see as response, headers and statusCode.
type Reply struct {
	// URL is where it came from, after any redirect.
	URL        *url.URL
	StatusCode int
	Header     http.Header
	// Body is JSON, or nil.
	Body any
}

// Holding returns the reply with another body, such as one item of its list.
func (r Reply) Holding(body any) *Reply {
	r.Body = body
	return &r
}

// Call is one request. A nil Body is none.
type Call struct {
	Method, URL string
	// Headers are the operation's own.
	Headers map[string]string
	Body    any
	// Sensitive are JSON pointers, under /headers and /body, to what must not be shown.
	Sensitive []string `json:"-"`
}

func (c Call) String() string { return c.Method + " " + c.URL }

// API evaluates the parts of a Blueprint's http for one object, each when it is asked for. It calls nothing.
// A reply may be nil for a part that reads none. It is not safe for concurrent use.
type API struct {
	*Output
	http *compile.HTTP
}

// API goes on from a render, which has read every input.
func (o *Output) API() API { return API{o, o.run.program.HTTP} }

// OpenAPI reads only the inputs that are needed, so that a deletion can do without the rest.
func OpenAPI(p *compile.Program, req Request) API { return (&Output{run: newRun(p, req)}).API() }

// Awaited returns the Ready reason for an error that says that an input, or a value in one, is yet to come.
func Awaited(err error) (reason string, waits bool) {
	switch unresolved := expr.Unresolved(err); {
	case unresolved.Waits():
		return reasonOf(unresolved), true
	case unresolved.IsOff():
		return k8s.ReasonDependencyNotFound, true // An optional input that is read unguarded is needed after all.
	}
	return "", false
}

// Lacks reports whether err says that a value is not there, and is not awaited either.
func Lacks(err error) bool {
	unresolved := expr.Unresolved(err)
	return unresolved != nil && unresolved.Cause == expr.Missing
}

// See makes reply what Status reads.
func (a API) See(reply *Reply) {
	if reply == nil {
		reply = &Reply{}
	}
	headers := make(map[string]any, 2*len(reply.Header))
	for name, values := range reply.Header {
		joined := strings.Join(values, ", ")
		headers[name], headers[strings.ToLower(name)] = joined, joined
	}
	body := reply.Body
	if body == nil {
		body = map[string]any{} // A field of it is then missing, which has() and .? can tell.
	}
	variables := a.run.variables
	variables[compile.ResponseVariable], variables[compile.HeadersVariable] = body, headers
	variables[compile.StatusCodeVariable] = int64(reply.StatusCode)
}

// classifyReply is classify, except that a template which reads a reply makes no mistake: the next reply may differ.
func classifyReply(ctx context.Context, t *expr.Template, err error) error {
	if err == nil {
		return nil
	}
	if mistake, is := errors.AsType[mistakeError](classify(ctx, err)); is && compile.ReadsReply(t) {
		return mistake.error
	}
	return classify(ctx, err)
}

// Value returns the JSON value of a template, which may be nil.
func (a API) Value(ctx context.Context, t *expr.Template, reply *Reply) (any, error) {
	value, _, err := a.fill(ctx, t, reply)
	return value, err
}

func (a API) fill(ctx context.Context, t *expr.Template, reply *Reply) (any, []expr.Secret, error) {
	if t == nil {
		return nil, nil, nil
	}
	a.See(reply)
	value, secrets, err := a.run.newFiller().Manifest(ctx, t)
	for _, secret := range secrets {
		a.Hide(secret.Value)
	}
	return value, secrets, classifyReply(ctx, t, err)
}

// Call renders an operation. target is its URL if it has no path.
func (a API) Call(ctx context.Context, operation *compile.Operation, target string, reply *Reply) (Call, error) {
	call := Call{Method: operation.Method, URL: target, Headers: map[string]string{}}
	var err error
	if operation.Path != nil {
		if call.URL, err = a.URL(ctx, operation.Path, reply); err != nil {
			return call, err
		}
	}
	for _, header := range operation.Headers {
		value, hidden, err := a.Header(ctx, header, reply)
		if err != nil {
			return call, err
		}
		if value != "" {
			call.Headers[header.Name] = value
		}
		if hidden {
			call.Sensitive = append(call.Sensitive, "/headers/"+jsonpointer.Escape(header.Name))
			a.Hide(value)
		}
	}
	var secrets []expr.Secret
	call.Body, secrets, err = a.fill(ctx, operation.Body, reply)
	for _, secret := range secrets {
		call.Sensitive = append(call.Sensitive, "/body"+jsonedit.Pointer(secret.Names))
	}
	return call, err
}

// Hide has Redact mask the strings in a JSON value.
func (a API) Hide(value any) { a.run.secrets.Add(value) }

// Text returns a scalar as text, and nothing for an absent one.
func (a API) Text(ctx context.Context, t *expr.Template, reply *Reply) (string, error) {
	value, err := a.Value(ctx, t, reply)
	if err != nil {
		return "", err
	}
	text, err := scalarText(t.Path(), value)
	return text, classifyReply(ctx, t, err)
}

func scalarText(path string, value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case string:
		return value, nil
	case bool:
		return strconv.FormatBool(value), nil
	case int64:
		return strconv.FormatInt(value, 10), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	}
	return "", expr.Errorf(path, "must be a string or a number, not %s", expr.KindOf(value))
}

// Holds evaluates a test. An absent value is false.
func (a API) Holds(ctx context.Context, t *expr.Template, reply *Reply) (bool, error) {
	a.See(reply)
	holds, _, err := a.run.newFiller().Bool(ctx, t)
	return holds, classifyReply(ctx, t, err)
}

// Header returns the value of a header that comes from no secretKeyRef. An empty one is left out.
func (a API) Header(ctx context.Context, header compile.Header, reply *Reply) (value string, hidden bool, err error) {
	if value, err = a.Text(ctx, header.Value, reply); err != nil {
		return "", false, err
	}
	if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(value) {
		return "", false, mistakeError{expr.Errorf(header.Value.Path(), "a header cannot hold a line break or another control character")}
	}
	return value, header.Value.Flow().Has(expr.FromSecret) || credentialHeader.MatchString(header.Name), nil
}

// SecretName returns where the Blueprint's secret goes.
func (a API) SecretName(ctx context.Context) (namespace, name string, err error) {
	secret := a.http.Secret
	if name, err = a.Text(ctx, secret.Name, nil); err != nil {
		return "", "", err
	}
	if len(content.IsDNS1123Subdomain(name)) > 0 && !a.run.isPlaceholder(name) {
		return "", "", mistakeError{expr.Errorf(secret.Name.Path(), "%.80q is not a valid name: use lower-case letters, digits, inner hyphens and dots", name)}
	}
	asked, err := a.Value(ctx, secret.Namespace, nil)
	if err != nil || a.run.isPlaceholder(asked) {
		return "", name, err
	}
	namespace, err = confinement{ownerNamespace: a.run.owner.namespace, namespaced: true}.namespace("spec.http.secret.namespace", asked)
	return namespace, name, classifyReply(ctx, nil, err)
}

// SecretData returns the values of the Blueprint's secret, from the reply to a create.
func (a API) SecretData(ctx context.Context, reply *Reply) (map[string]string, error) {
	template := a.http.Secret.StringData
	value, err := a.Value(ctx, template, reply)
	if err != nil {
		return nil, err
	}
	fields, _ := value.(map[string]any)
	data := make(map[string]string, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if data[key], err = scalarText(expr.FieldPath(template.Path(), key), fields[key]); err != nil {
			break
		}
	}
	return data, err
}
