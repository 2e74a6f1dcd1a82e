package integration

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// grant gives the account "builder" of one namespace all rights to ConfigMaps in another.
func (w *world) grant(home, in string) (revoke func()) {
	w.Helper()
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "builder"}, Rules: []rbacv1.PolicyRule{allow("get list create patch delete", "", "configmaps")}}
	_, err := kube.RbacV1().Roles(in).Create(w.ctx, role, metav1.CreateOptions{})
	w.must(err)
	_, err = kube.RbacV1().RoleBindings(in).Create(w.ctx, &rbacv1.RoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "builder"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: "builder"}},
	}, metav1.CreateOptions{})
	w.must(err)
	return func() { w.must(kube.RbacV1().RoleBindings(in).Delete(w.ctx, "builder", metav1.DeleteOptions{})) }
}

const abroad = `
- id: abroad
  allowCrossNamespace: true
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-abroad", namespace: "${self.spec.note}"}}`

func TestATenantCannotReachAnotherNamespace(t *testing.T) {
	w := parallel(t)
	theirs := w.namespace(w.id + "-theirs").name
	_, k := w.blueprinted(settings{}, `inputs: [{id: source, apiVersion: v1, kind: ConfigMap, name: victim-a, namespace: "${self.spec.note}", optional: true}]
resources:
- id: a
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-a"}, data: {color: "${has(inputs.source) ? 'seen' : 'unseen'}"}}`)
	victim := k.create("victim", fmt.Sprintf("metadata: {namespace: %s}\nspec: {note: %[1]s}", theirs))
	victim.awaitReady()
	target := w.at(configMaps, theirs, "victim-a")
	target.awaitField("data/color", "seen")
	kept := target.untouched()

	widget := k.create("victim", "spec: {note: "+theirs+"}")
	widget.awaitReason("UpdateFailed", "spec.inputs[source]", "allowCrossNamespace")
	w.must(w.configMap("victim-a").absent())

	// Nor by claiming that namespace, and the other object's marks, in our own annotations.
	marks := target.get()
	widget.patch(fmt.Sprintf(`{spec: {note: WORLD}, metadata: {labels: {%s: %q}, annotations: {%s: "true", registrar.dev/applied: %q, %s: %q}}}`,
		ownerLabel, marks.GetLabels()[ownerLabel], adoptKey, marks.GetAnnotations()["registrar.dev/applied"],
		inventoryKey, `{"version":1,"scopes":[{"kind":"ConfigMap","namespace":"`+theirs+`"},{"kind":"ConfigMap","namespace":"*"},{"kind":"Namespace"}]}`))
	w.equal("the inventory", widget.awaitReady().GetAnnotations()[inventoryKey], `{"version":1,"scopes":[{"kind":"ConfigMap"}]}`)
	widget.patch(fmt.Sprintf(`metadata: {annotations: {%s: paused, %s: %q}}`, actuationKey, inventoryKey, `{"version":1,"scopes":[{"kind":"ConfigMap","namespace":"`+theirs+`"}]}`))
	widget.delete()
	widget.annotate(actuationKey, "null")
	widget.awaitGone()
	kept()
}

func TestAServiceAccountBoundsWhatAnObjectCanDo(t *testing.T) {
	w := parallel(t)
	allowed, denied := w.namespace(w.id+"-allowed").name, w.namespace(w.id+"-denied").name
	_, k := w.blueprinted(settings{}, `serviceAccountName: builder
inputs: [{id: source, apiVersion: v1, kind: ConfigMap, name: source, namespace: "${self.spec.color}", optional: true, allowCrossNamespace: true}]
resources:
- id: a
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: one-a}, data: {seen: "${string(has(inputs.source))}"}}`+abroad)
	account := "system:serviceaccount:" + w.id + ":builder"
	w.grant(w.id, w.id)
	w.grant(w.id, allowed)

	widget := k.create("one", "spec: {color: "+denied+", note: "+allowed+"}")
	widget.awaitReason("UpdateFailed", account, "cannot get", denied)
	widget.patch("spec: {color: " + allowed + "}")
	widget.awaitReady()
	kept := w.at(configMaps, allowed, "one-abroad").untouched()
	widget.patch("spec: {note: " + denied + "}")
	widget.awaitReason("UpdateFailed", account, denied)
	kept()
	w.must(w.at(configMaps, denied, "one-abroad").absent())
	w.equal("a tenant's rights on the Registration", condition(k.registration.get(), "MissingRights"), "map[]")

	widget.delete()
	widget.awaitGone()
	w.must(errors.Join(w.configMap("one-a").absent(), w.at(configMaps, allowed, "one-abroad").absent()))
}

func TestANamespaceGoesEvenAsItsAccountLosesItsRights(t *testing.T) {
	w := parallel(t)
	w.needControllerManager()
	doomed, revoked := w.namespace(w.id+"-doomed"), w.namespace(w.id+"-revoked").name
	_, k := w.blueprinted(settings{}, "serviceAccountName: builder\nresources:"+resourceA+abroad)
	w.grant(doomed.name, doomed.name)
	w.grant(doomed.name, w.id)
	revoke := w.grant(doomed.name, revoked)
	for name, elsewhere := range map[string]string{"one": w.id, "two": revoked} {
		k.create(name, fmt.Sprintf("metadata: {namespace: %s}\nspec: {color: red, note: %s}", doomed.name, elsewhere)).awaitReady()
	}

	revoke()
	doomed.delete()
	doomed.awaitGone()
	w.must(w.configMap("one-abroad").absent())
	w.must(lacks(fmt.Sprint(w.at(configMaps, revoked, "two-abroad").get().GetLabels()), "registrar.dev/abandoned"))
}

func TestSecretValuesReachNoLogEventStatusOrAnnotation(t *testing.T) {
	w := parallel(t)
	const value = "Hunter 2 Hunter"
	blueprint := `inputs: [{id: key, apiVersion: v1, kind: Secret, name: key}]
resources:
- id: copy
  template: {apiVersion: v1, kind: Secret, metadata: {name: copy}, data: {key: "${inputs.key.data.key}"}}
- id: refused
  when: ${self.spec.color == 'refused'}
  template: {apiVersion: v1, kind: Service, metadata: {name: refused}, spec: {type: ExternalName, externalName: "${string(inputs.key.data.key).lowerAscii()}"}}
- id: broken
  when: ${self.spec.color == 'broken'}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: broken}, data: {key: "${string({'a': 'b'}[string(inputs.key.data.key)]) + string(timestamp(string(inputs.key.data.key)))}"}}`
	o, k := w.blueprinted(settings{}, blueprint)
	w.create(secrets, w.parse("{apiVersion: v1, kind: Secret, metadata: {namespace: WORLD, name: key}, stringData: {key: "+value+"}}"))
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	widget, copied := k.ready("one"), w.at(secrets, w.id, "copy")
	copied.patch("data: {key: eA==}")
	copied.awaitField("data/key", encoded)
	widget.awaitEvent("DriftRepaired", "data.key")

	var seen []any
	for _, failure := range []string{"refused", "broken"} {
		widget.patch("spec: {color: " + failure + "}")
		seen = append(seen, widget.await("to fail", func(object *unstructured.Unstructured) error {
			return lacks(fmt.Sprint(condition(object, "Ready")["message"]), failure)
		}))
	}
	for _, leak := range []string{"\nstatus: {color: '${string(inputs.key.data.key)}'}", "\n- {id: leak, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: x, annotations: {a: '${string(inputs.key.data.key)}'}}}}"} {
		k.setBlueprint(blueprint + leak)
		seen = append(seen, k.blueprint.awaitReason("CompileFailed", "Secret"))
	}
	everything := fmt.Sprint(seen, widget.events(), o.log(), k.registration.get(), copied.get().GetAnnotations())
	if strings.Contains(strings.ToLower(everything), "hunter") || strings.Contains(everything, encoded) {
		w.Errorf("the value is in: %s", everything)
	}
}
