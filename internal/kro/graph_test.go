package kro

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyAStatedReadinessIsWaitedFor(t *testing.T) {
	g := NewWithT(t)
	resources := translate(t, `
schema: {spec: {a: boolean, b: boolean}}
resources:
- id: user
  includeWhen: ["${schema.spec.a || schema.spec.b}", "${job.status.succeeded > 0}"]
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${claim.metadata.name}"}}
- id: claim
  template: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}}
- id: job
  readyWhen: ["${job.status.completionTime != null}", "${schema.spec.a ? true : false}"]
  template: {apiVersion: batch/v1, kind: Job, metadata: {name: a}}`).Blueprint.Spec.Resources
	g.Expect(resources[0].DependsOn).To(ConsistOf("job"))
	g.Expect(resources[0].When).To(Equal("${(self.spec.a || self.spec.b) && resources.job.status.succeeded > 0}"))
	g.Expect(resources[2].DependsOn).To(BeEmpty())
	g.Expect(resources[2].ReadyWhen).To(Equal("${resources.job.status.completionTime != dyn(null) && (self.spec.a ? true : false)}"))
}

func TestExternalRefsBecomeInputs(t *testing.T) {
	g := NewWithT(t)
	translation := translate(t, `
schema: {spec: {tuned: boolean, team: string}}
resources:
- id: tuning
  includeWhen: ["${schema.spec.tuned}"]
  readyWhen: ["${has(tuning.data)}"]
  externalRef: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.spec.team}", namespace: platform}}
- id: peers
  externalRef:
    apiVersion: v1
    kind: Service
    metadata:
      selector:
        matchLabels: {team: "${schema.spec.team}"}
        matchExpressions: [{key: app, operator: In, values: ["${schema.metadata.name}"]}]
- id: copy
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: "${tuning.data}"}`)
	g.Expect(toYAML(t, translation.Blueprint.Spec)).To(MatchYAML(`
inputs:
- {id: tuning, apiVersion: v1, kind: ConfigMap, name: "${self.spec.team}", namespace: platform, optional: true, allowCrossNamespace: true}
- id: peers
  apiVersion: v1
  kind: Service
  selector:
    matchLabels: {team: "${self.spec.team}"}
    matchExpressions: [{key: app, operator: In, values: ["${self.metadata.name}"]}]
resources:
- id: copy
  when: ${self.spec.tuned}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: "${inputs.tuning.data}"}`))
	g.Expect(translation.Notes).To(ConsistOf(
		finding("spec.resources[tuning].includeWhen", "may be absent"),
		finding("spec.resources[tuning].readyWhen", "left out"),
		finding("spec.resources[tuning].externalRef.metadata.namespace", "allowCrossNamespace"),
		finding("spec.resources[peers].externalRef.metadata.selector", "own namespace")))
}

func TestOnlyWhatMayLeaveTheNamespaceIsAllowedTo(t *testing.T) {
	const resources = `
resources:
- {id: plain, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: "${schema.metadata.namespace}"}}}
- {id: beside, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: "${plain.metadata.namespace}"}}}
- {id: away, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: other}}}
- {id: follower, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: d, namespace: "${away.metadata.namespace}"}}}
- {id: global, template: {apiVersion: v1, kind: Namespace, metadata: {name: e}}}`
	for scope, want := range map[string][]string{"Namespaced": {"away", "follower", "global"}, "Cluster": nil} {
		t.Run(scope, func(t *testing.T) {
			g := NewWithT(t)
			translation := translate(t, "schema: {scope: "+scope+"}"+resources)
			var allowed []string
			for _, resource := range translation.Blueprint.Spec.Resources {
				if resource.AllowCrossNamespace {
					allowed = append(allowed, resource.ID)
				}
			}
			g.Expect(allowed).To(Equal(want))
			g.Expect(translation.Notes).To(HaveLen(len(want)))
		})
	}
}
