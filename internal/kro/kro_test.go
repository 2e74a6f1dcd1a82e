package kro

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/compile"
)

const configMap = `template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`

func TestOnlyDefinitionsAreTranslated(t *testing.T) {
	g := NewWithT(t)
	object := definitionOf(t, "{}")
	g.Expect(IsDefinition(object)).To(BeTrue())
	object.SetAPIVersion("example.com/v1alpha1")
	g.Expect(IsDefinition(object)).To(BeFalse())
	g.Expect(Translate(object, nil)).Error().To(MatchError(HavePrefix("kind: ")))
}

func TestNames(t *testing.T) {
	g := NewWithT(t)
	translation := translate(t, `
schema:
  kind: ProxyPolicy
  group: example.com
  apiVersion: v2beta1
  scope: Cluster
  shortNames: [pp]
  categories: [net]
  metadata: {labels: {team: a}, annotations: {note: b}}
  additionalPrinterColumns: [{name: State, type: string, jsonPath: .status.state}]`)
	crd := translation.CRD
	g.Expect(toYAML(t, crd.ObjectMeta)).To(MatchYAML(
		`{name: proxypolicies.example.com, labels: {team: a, registrar.dev/managed: "true"}, annotations: {note: b}}`))
	g.Expect(toYAML(t, crd.Spec.Names)).To(MatchYAML(
		`{kind: ProxyPolicy, listKind: ProxyPolicyList, plural: proxypolicies, singular: proxypolicy, shortNames: [pp], categories: [net]}`))
	g.Expect(crd.Spec.Scope).To(BeEquivalentTo("Cluster"))
	g.Expect(crd.Spec.Versions).To(ConsistOf(And(
		HaveField("Name", "v2beta1"),
		HaveField("Subresources.Status", Not(BeNil())),
		HaveField("AdditionalPrinterColumns", ConsistOf(HaveField("JSONPath", readyReasonPath))))))
	g.Expect(translation.Blueprint.Name).To(Equal(crd.Name))
	g.Expect(translation.Notes).To(ContainElement(finding("spec.schema.additionalPrinterColumns[0]", "no status.state")))

	empty := translate(t, "{}")
	g.Expect(empty.Notes).To(BeEmpty())
	g.Expect(empty.Blueprint.Spec.Resources).To(And(BeEmpty(), Not(BeNil())))
	plain := empty.CRD
	g.Expect(plain.Name).To(Equal("apps.kro.run"))
	g.Expect(plain.Spec.Scope).To(BeEquivalentTo("Namespaced"))
	g.Expect(plain.Spec.Versions[0].AdditionalPrinterColumns).To(HaveExactElements(
		HaveField("Name", "Ready"), HaveField("Name", "Reason"), HaveField("Name", "Age")))
}

func TestStatusTypes(t *testing.T) {
	const anything = "x-kubernetes-preserve-unknown-fields: true"
	tests := map[string]string{
		`${web.status.readyReplicas * 2}`:                 `{type: integer}`,
		`${double(web.spec.replicas) / 2.0}`:              `{type: number}`,
		`${web.?spec.?paused}`:                            `{type: boolean}`,
		`${web.spec.strategy.rollingUpdate.maxSurge}`:     `{` + anything + `}`,
		`${web.status.conditions}`:                        `{type: array, items: {type: object, ` + anything + `}}`,
		`${maps.map(m, m.metadata.name)}`:                 `{type: array, items: {type: string}}`,
		`${schema.spec.size}`:                             `{type: integer}`,
		`${known.status.count}`:                           `{type: integer}`,
		`${foreign.status.host}`:                          `{` + anything + `}`,
		`http://${foreign.status.host}`:                   `{type: string}`,
		`${known.kind + known.metadata.name}`:             `{type: string}`,
		`{inner: '${size(maps)}', list: [a], flag: true}`: `{type: object, properties: {inner: {type: integer}, list: {type: array, items: {type: string}}, flag: {type: boolean}}}`,
	}
	kinds := func(gvk schema.GroupVersionKind) (compile.Kind, bool) {
		if gvk.Kind != "Known" {
			return builtinKind(gvk)
		}
		declared := readSchema(&findings{}, fromYAML(t, "status: {count: integer}"), nil)
		return compile.Kind{Schema: &declared, Namespaced: true}, true
	}
	for written, want := range tests {
		t.Run(written, func(t *testing.T) {
			g := NewWithT(t)
			translation, err := Translate(definitionOf(t, `
schema:
  spec: {size: integer}
  status:
    f: `+written+`
resources:
- {id: web, template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}}
- {id: maps, externalRef: {apiVersion: v1, kind: ConfigMap, metadata: {selector: {}}}}
- {id: known, template: {apiVersion: example.com/v1, kind: Known, metadata: {name: a}}}
- {id: foreign, template: {apiVersion: example.com/v1, kind: Foreign, metadata: {name: a}}}`), kinds)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(toYAML(t, rootOf(translation).Properties["status"].Properties["f"])).To(MatchYAML(want))
			g.Expect(translation.Notes).To(ContainElement(finding("spec.resources", "for Foreign.example.com:")))
		})
	}
}

func TestConditions(t *testing.T) {
	g := NewWithT(t)
	translation := translate(t, `
schema:
  status:
    observedGeneration: ${web.metadata.generation}
    conditions:
    - "${runtime.newCondition({type: 'Up', status: web.status.replicas > 0 ? 'True' : 'False', reason: 'Counted', message: 'of ' + web.metadata.name})}"
    - "${runtime.newCondition({type: 'Moving', status: runtime.condition(web, 'Progressing').status})}"
    - "${runtime.newCondition({type: 'Ready', status: 'True'})}"
    - "${runtime.newCondition({type: 'Own', status: runtime.condition(schema, 'ResourcesReady').status})}"
    - "${['A'].map(name, runtime.newCondition({type: name, status: 'True'}))}"
resources:
- {id: web, template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}}`)
	conditions := translation.Blueprint.Spec.Conditions
	g.Expect(conditions).To(HaveLen(2))
	g.Expect(toYAML(t, conditions[0])).To(MatchYAML(
		`{type: Up, status: '${resources.web.status.replicas > 0}', reason: Counted, message: '${"of " + resources.web.metadata.name}'}`))
	g.Expect(conditions[1].Status).To(And(
		HavePrefix("${dyn(resources.web).?status"), ContainSubstring(`== "Progressing"`), HaveSuffix(`.status == "True"}`)))
	g.Expect(translation.Blueprint.Spec.Status).To(BeNil())
	g.Expect(translation.Notes).To(ConsistOf(
		finding("spec.schema.status.conditions[2]", "writes the condition Ready"),
		finding("spec.schema.status.conditions[3]", "kro's own conditions"),
		finding("spec.schema.status.conditions[4]", "literal type"),
		finding("spec.schema.status.observedGeneration", "left out")))
}

func TestMistakesAreNamedInTheDefinition(t *testing.T) {
	const ref = `externalRef: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`
	tests := map[string]struct{ spec, path, message string }{
		"an unknown field":  {`resources: [{id: a, includWhen: []}]`, "spec.resources[a].includWhen", `did you mean "includeWhen"?`},
		"a wrong type":      {`resources: [{id: a, readyWhen: "${true}"}]`, "spec.resources[a].readyWhen", "must be a list, not a string"},
		"no kind":           {`schema: {kind: ""}`, "spec.schema.kind", "is required"},
		"a group in front":  {`schema: {apiVersion: a.b/v1}`, "spec.schema.apiVersion", "a version alone"},
		"a bad scope":       {`schema: {scope: Global}`, "spec.schema.scope", `"Cluster"`},
		"a bad column":      {`schema: {additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}]}`, "spec.schema.additionalPrinterColumns[0].type", "must be one of"},
		"a list as a field": {`schema: {spec: {a: {b: []}}}`, "spec.schema.spec.a.b", "in quotes"},
		"a type's mistake":  {`schema: {types: {T: {a: strng}}, spec: {a: T, b: T}}`, "spec.schema.types.T.a", "unknown type"},
		"a recursive type":  {`schema: {types: {T: {a: "[]T"}}}`, "spec.schema.types.T.a", "T -> T"},
		"a bad ID":          {`resources: [{id: a-b, ` + configMap + `}]`, "spec.resources[0].id", "not usable"},
		"an ID twice":       {`resources: [{id: a, ` + configMap + `}, {id: a, ` + configMap + `}]`, "spec.resources[1].id", "taken"},
		"no template":       {`resources: [{id: a}]`, "spec.resources[a]", "either template or externalRef"},
		"text as a test":    {`resources: [{id: a, includeWhen: ["${true}", "true"], ` + configMap + `}]`, "spec.resources[a].includeWhen[1]", "one ${…}"},
		"a syntax error":    {`resources: [{id: a, readyWhen: ["${1 +}"], ` + configMap + `}]`, "spec.resources[a].readyWhen[0]", "Syntax error"},
		"an unknown name":   {`resources: [{id: a, includeWhen: ["${shema.a}"], ` + configMap + `}]`, "spec.resources[a].includeWhen[0]", `did you mean "schema"?`},
		"a taken iterator":  {`resources: [{id: a, forEach: [{a: "${[1]}"}], ` + configMap + `}]`, "spec.resources[a].forEach", "taken"},
		"a looped input":    {`resources: [{id: a, forEach: [{b: "${[1]}"}], ` + ref + `}]`, "spec.resources[a].forEach", "selector"},
		"a typo in a test": {
			`{schema: {spec: {enabled: boolean}}, resources: [{id: a, includeWhen: ["${schema.spec.enabld}"], ` + configMap + `}]}`,
			"spec.resources[a].includeWhen[0]", `did you mean "enabled"?`},
		"a typo in status": {
			`{schema: {status: {a: "${a.dta}"}}, resources: [{id: a, ` + configMap + `}]}`, "spec.schema.status.a", `did you mean "data"?`},
		"a typo in an input": {
			`resources: [{id: a, externalRef: {apiVersion: v1, kind: Secret, metadata: {name: "${schema.metadata.nam}"}}}]`,
			"spec.resources[a].externalRef.metadata.name", `did you mean "name"?`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(mistakesOf(t, test.spec)).To(ConsistOf(finding(test.path, test.message)))
		})
	}
}

func TestMistakesInASecretQuoteNothing(t *testing.T) {
	mistakes := mistakesOf(t, `resources: [{id: a, template: {apiVersion: v1, kind: Secret, stringData: {k: "x${hunter2}"}}}]`)
	NewWithT(t).Expect(mistakes).To(ConsistOf(And(
		finding("spec.resources[a].template.stringData.k", "Secret"), Not(MatchError(ContainSubstring("hunter2"))))))
}

func TestTheDefinitionIsNotChanged(t *testing.T) {
	g := NewWithT(t)
	definition := definitionOf(t, `{schema: {status: {a: "${a.metadata.name}"}}, resources: [{id: a, `+configMap+`}]}`)
	before := &unstructured.Unstructured{}
	definition.DeepCopyInto(before)
	g.Expect(Translate(definition, nil)).Error().NotTo(HaveOccurred())
	g.Expect(definition).To(Equal(before))
}
