package builtin_test

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/builtin"
)

func describe(s *apiextensionsv1.JSONSchemaProps, path string) string {
	for name := range strings.SplitSeq(path, ".") {
		switch property, found := s.Properties[name]; {
		case found:
			s = &property
		case name == "*" && s.Items != nil:
			s = s.Items.Schema
		case name == "*" && s.AdditionalProperties != nil:
			s = s.AdditionalProperties.Schema
		default:
			return "absent"
		}
	}
	switch {
	case s.XIntOrString:
		return strings.TrimSpace("int-or-string " + s.Format)
	case s.XPreserveUnknownFields != nil:
		return "anything"
	}
	return strings.TrimSpace(s.Type + " " + s.Format)
}

func TestSchema(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, path, want string
		namespaced                   bool
	}{
		{"apps/v1", "Deployment", "kind", "string", true},
		{"apps/v1", "Deployment", "spec.replicas", "integer", true},
		{"apps/v1", "Deployment", "spec.replica", "absent", true},
		{"apps/v1", "Deployment", "spec.template.spec.volumes.*.configMap.name", "string", true},
		{"v1", "Pod", "spec.containers.*.resources.limits.*", "int-or-string quantity", true},
		{"v1", "Service", "spec.ports.*.targetPort", "int-or-string", true},
		{"v1", "Secret", "data.*", "string byte", true},
		{"v1", "Namespace", "metadata.creationTimestamp", "string date-time", false},
		{"apps/v1", "ControllerRevision", "data", "anything", true},
		{"rbac.authorization.k8s.io/v1", "ClusterRole", "rules", "array", false},
		{"apiregistration.k8s.io/v1", "APIService", "spec.service.port", "integer", false},
		{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec.versions.*.schema.openAPIV3Schema.properties.*", "anything", false},
	} {
		s, namespaced, found := builtin.Schema(schema.FromAPIVersionAndKind(c.apiVersion, c.kind))
		if !found {
			t.Fatalf("%s is not found", c.kind)
		}
		if got := describe(s, c.path); got != c.want || namespaced != c.namespaced {
			t.Errorf("%s %s: got %s, namespaced %t; want %s, %t", c.kind, c.path, got, namespaced, c.want, c.namespaced)
		}
	}
}

func TestOnlyObjectsAreKinds(t *testing.T) {
	for _, kind := range []string{"PodList", "DeleteOptions", "Status", "Deployment"} {
		if _, _, found := builtin.Schema(schema.GroupVersionKind{Version: "v1", Kind: kind}); found {
			t.Errorf("%s of v1 is found", kind)
		}
	}
}

func TestIsGroup(t *testing.T) {
	for group, want := range map[string]bool{"": true, "apps": true, "apiextensions.k8s.io": true, "gateway.networking.k8s.io": false} {
		if got := builtin.IsGroup(group); got != want {
			t.Errorf("%q: got %t", group, got)
		}
	}
}
