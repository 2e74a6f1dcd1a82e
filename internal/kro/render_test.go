package kro

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/internal/testenv"
)

// cluster holds every child just as it is rendered, and answers every query with its inputs.
type cluster struct{ inputs []*unstructured.Unstructured }

func (cluster) Namespaced(context.Context, schema.GroupVersionKind) (bool, error) { return true, nil }

func (c cluster) Inputs(context.Context, render.Query) ([]*unstructured.Unstructured, error) {
	return c.inputs, nil
}

func (cluster) Live(_ context.Context, child *render.Child) (*unstructured.Unstructured, error) {
	return child.Object, nil
}

// run renders an object, which first gets the CRD's defaults.
func run(t *testing.T, translation *Translation, object *unstructured.Unstructured, inputs ...*unstructured.Unstructured) *render.Output {
	t.Helper()
	g := NewWithT(t)
	var internal apiextensions.JSONSchemaProps
	g.Expect(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(rootOf(translation), &internal, nil)).To(Succeed())
	structural, err := structuralschema.NewStructural(&internal)
	g.Expect(err).NotTo(HaveOccurred())
	defaulting.Default(object.Object, structural)
	object.SetNamespace("default")
	object.SetUID("1234")

	options := compile.Options{Version: translation.CRD.Spec.Versions[0].Name, Kinds: builtinKind}
	program, err := compile.Compile(&translation.Blueprint.Spec, translation.CRD, options)
	g.Expect(err).NotTo(HaveOccurred())
	output, err := render.Run(t.Context(), program, render.Request{Object: object, Cluster: cluster{inputs}})
	g.Expect(err).NotTo(HaveOccurred())
	return output
}

func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: fromYAML(t, text)}
}

func namesOf(output *render.Output) []string {
	var names []string
	for _, child := range output.Children {
		names = append(names, child.Object.GetKind()+"/"+child.Object.GetName())
	}
	return names
}

func TestForEach(t *testing.T) {
	tests := map[string]struct {
		forEach, name string
		want          []string
	}{
		"one dimension": {`[{zone: "${schema.spec.zones}"}]`, "${zone}", []string{"a", "b"}},
		"three dimensions": {
			`[{zone: "${schema.spec.zones}"}, {i: "${[1] + [2]}"}, {inputs: "${[['x']]}"}]`,
			"${zone}${string(i)}${inputs[0]}", []string{"a1x", "a2x", "b1x", "b2x"},
		},
		"an iterator like a variable": {`[{self: "${['x']}"}, {zone: "${schema.spec.zones}"}]`, "${self}${zone}", []string{"xa", "xb"}},
		"an empty dimension":          {`[{zone: "${schema.spec.zones}"}, {i: "${lists.range(0)}"}]`, "${zone}${string(i)}", nil},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			translation := translate(t, `
schema: {spec: {zones: '[]string | default=["a", "b"]'}}
resources:
- id: maps
  forEach: `+test.forEach+`
  readyWhen: ["${has(each.data)}"]
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "`+test.name+`"}}`)
			g.Expect(translation.Blueprint.Spec.Resources[0].ReadyWhen).To(Equal("${has(child.data)}"))
			var names []string
			for _, child := range run(t, translation, objectOf(t, "metadata: {name: app}")).Children {
				names = append(names, child.Object.GetName())
			}
			g.Expect(names).To(Equal(test.want))
		})
	}
}

func TestValuesArriveAsInKro(t *testing.T) {
	g := NewWithT(t)
	translation := translate(t, `
resources:
- id: login
  externalRef: {apiVersion: v1, kind: Secret, metadata: {name: login}}
- id: secret
  template:
    apiVersion: v1
    kind: Secret
    metadata: {name: a}
    data:
      copied: ${login.data.password}
      encoded: ${base64.encode(login.data.password)}
      literal: aGk=
    stringData:
      converted: ${string(login.data.password)}
      decoded: ${string(base64.decode(login.data.password))}
- id: text
  template:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data:
      ${key}: 'echo ${"${HOME}"} $${schema.metadata.name} {{ .a }} ${'
      line: |
        ${schema.metadata.name}
`)
	login := objectOf(t, "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: default}, data: {password: aGk=}}")
	children := run(t, translation, objectOf(t, "metadata: {name: app}"), login).Children
	g.Expect(children).To(HaveLen(2))
	g.Expect(children[0].Object.Object["data"]).To(And(HaveLen(5), HaveEach("aGk=")))
	g.Expect(children[1].Object.Object["data"]).To(Equal(map[string]any{"${key}": "echo ${HOME} $app {{ .a }} ${", "line": "app\n"}))
}

func TestKrosOwnExamples(t *testing.T) {
	tests := map[string]struct {
		crd      string
		children []string
	}{
		"cel-functions/rg.yaml": {"somethings.kro.run", []string{"Deployment/app", "Service/app"}},
		"defaults/rg.yaml":      {"somethings.kro.run", nil},
		"job-example/rgd.yaml":  {"jobdeployments.kro.run", []string{"Job/example-job-deployment-job", "Deployment/example-job-deployment"}},
		"webapp/rg.yaml":        {"webapps.kro.run", []string{"Deployment/test-app", "Service/test-app", "Ingress/test-app"}},
	}
	for file, test := range tests {
		t.Run(file, func(t *testing.T) {
			g := NewWithT(t)
			read := func(name string) *unstructured.Unstructured {
				text, err := os.ReadFile(testenv.SharedData(t, filepath.Join("kro", name)))
				g.Expect(err).NotTo(HaveOccurred())
				return objectOf(t, string(text))
			}
			translation, err := Translate(read(file), nil)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(translation.CRD.Name).To(Equal(test.crd))
			output := run(t, translation, read(filepath.Join(filepath.Dir(file), "instance.yaml")))
			g.Expect(namesOf(output)).To(Equal(test.children))
		})
	}
}
