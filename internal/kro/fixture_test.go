package kro

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/compile"
)

func fromYAML(t testing.TB, text string) map[string]any {
	t.Helper()
	fields := map[string]any{}
	NewWithT(t).Expect(utilyaml.Unmarshal([]byte(text), &fields)).To(Succeed())
	return fields
}

func toYAML(t testing.TB, value any) string {
	t.Helper()
	encoded, err := yaml.Marshal(value)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

// definitionOf completes a definition's spec with a kind and a version, where it has none.
func definitionOf(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	spec := fromYAML(t, text)
	for name, value := range map[string]string{"kind": "App", "apiVersion": "v1"} {
		if _, found, _ := unstructured.NestedFieldNoCopy(spec, "schema", name); !found {
			NewWithT(t).Expect(unstructured.SetNestedField(spec, value, "schema", name)).To(Succeed())
		}
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition", "spec": spec,
	}}
}

func translate(t testing.TB, spec string) *Translation {
	t.Helper()
	translation, err := Translate(definitionOf(t, spec), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return translation
}

func mistakesOf(t testing.TB, spec string) []error {
	t.Helper()
	translation, err := Translate(definitionOf(t, spec), nil)
	mistakes, isList := errors.AsType[compile.Errors](err)
	NewWithT(t).Expect(isList).To(BeTrue(), "the error is %v", err)
	NewWithT(t).Expect(translation).To(BeNil())
	return mistakes
}

func finding(path, message string) types.GomegaMatcher {
	return And(HaveField("Path", path), MatchError(ContainSubstring(message)))
}

func rootOf(translation *Translation) *props {
	return translation.CRD.Spec.Versions[0].Schema.OpenAPIV3Schema
}
