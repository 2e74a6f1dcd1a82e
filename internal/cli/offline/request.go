package offline

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/redact"
	"github.com/crd-registrar/registrar/internal/render"
)

// requestKind marks what render prints for an object whose Blueprint has http. No cluster serves it.
const requestKind = "HTTPRequest"

// renderRequest returns the call that would create an object's resource, and finds what would keep it from being made.
func renderRequest(ctx context.Context, api render.API, http *compile.HTTP, object *unstructured.Unstructured, showSecrets bool) (*unstructured.Unstructured, error) {
	call, err := api.Call(ctx, http.Create, "", nil)
	if err != nil {
		return nil, err
	}
	headers, err := renderHeaders(ctx, api, http, showSecrets)
	if err != nil {
		return nil, err
	}
	if err := checkLaterCalls(ctx, api, http); err != nil {
		return nil, err
	}

	request := &unstructured.Unstructured{Object: map[string]any{"method": call.Method, "url": call.URL}}
	request.SetAPIVersion("registrar.dev/v1")
	request.SetKind(requestKind)
	request.SetNamespace(object.GetNamespace())
	request.SetName(object.GetName())
	for name, value := range call.Headers {
		headers[name] = value
	}
	if len(headers) > 0 {
		request.Object["headers"] = headers
	}
	if call.Body != nil {
		request.Object["body"] = call.Body
	}
	if showSecrets {
		return request, nil
	}
	return request, mask(request, call.Sensitive)
}

// renderHeaders never reads the Secrets that hold the API's credentials.
func renderHeaders(ctx context.Context, api render.API, http *compile.HTTP, showSecrets bool) (map[string]any, error) {
	headers := map[string]any{}
	for _, header := range http.Headers {
		if header.Secret != nil {
			headers[header.Name] = redact.Mask
			continue
		}
		switch value, hidden, err := api.Header(ctx, header, nil); {
		case err != nil:
			return nil, err
		case value == "":
		case hidden && !showSecrets:
			headers[header.Name] = redact.Mask
		default:
			headers[header.Name] = value
		}
	}
	if http.Source.BasicAuth != nil {
		headers["Authorization"] = "Basic " + redact.Mask
	}
	if http.Source.OAuth2 != nil {
		headers["Authorization"] = "Bearer " + redact.Mask
	}
	return headers, nil
}

// checkLaterCalls evaluates whatever else needs no reply.
func checkLaterCalls(ctx context.Context, api render.API, http *compile.HTTP) error {
	paths := []*compile.Path{http.Ref, http.Probe, http.Delete.Path}
	if http.Find != nil {
		paths = append(paths, http.Find.Path)
	}
	if update := http.Update; update != nil {
		if paths = append(paths, update.Path); !compile.ReadsReply(update.Body) {
			if _, err := api.Value(ctx, update.Body, nil); err != nil {
				return err
			}
		}
	}
	for _, path := range paths {
		if _, err := api.Values(ctx, path, nil, func(part compile.PathPart) bool { return !part.FromReply }); err != nil {
			return err
		}
	}
	if http.Secret != nil {
		if _, _, err := api.SecretName(ctx); err != nil {
			return err
		}
	}
	_, err := api.Value(ctx, http.Body, nil)
	return err
}
