package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/affinity"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/overrides"
	"github.com/crd-registrar/registrar/internal/provenance"
)

// override is the stage that applies the policies. It comes after settle, so that they see a child as it would
// otherwise be sent, and can take away a label that was propagated.
func (r *run) override(ctx context.Context, child *Child) error {
	if r.Overrides.Empty() {
		if r.OnSubject != nil {
			r.tellSubject(child, overrides.SubjectOf(child.Object))
		}
		return nil
	}
	document := &overrides.Document{Target: r.target(), IsUnknown: r.isPlaceholder}
	if r.OnSubject != nil {
		document.OnSubject = func(subject overrides.Subject) { r.tellSubject(child, subject) }
	}
	applied, err := applyPolicies(ctx, r.Overrides, document, child, func(edit overrides.Edit) error {
		if err := r.manifests.Charge(edit.Added); err != nil || edit.Derived {
			return err
		}
		return child.follow(edit.Change)
	})
	if err != nil {
		return fmt.Errorf("%w (resource %s)", err, child.Resource.ID)
	}
	if applied.empty() {
		return nil
	}
	noteSecrets(&r.secrets, child.Object, false, child.Sensitive)
	if err := r.settleCopying(child, v1.Propagation{}); err != nil || child.Resource.Shared {
		return err
	}
	return r.manifests.Charge(applied.annotate(child))
}

func (r *run) target() affinity.Target {
	target := r.Target
	target.Name = cmp.Or(target.Name, v1.LocalTarget)
	return target
}

// Plain applies policies, in place, to an object that is no Blueprint's child. A ClusterOverridePolicy may change
// any part of it.
func Plain(ctx context.Context, object *unstructured.Unstructured, policies *overrides.Set, target affinity.Target) (*Child, error) {
	child := &Child{Resource: &compile.Resource{GVK: object.GroupVersionKind()}, Object: object}
	applied, err := applyPolicies(ctx, policies, &overrides.Document{Target: target}, child, func(overrides.Edit) error { return nil })
	if err != nil {
		return nil, classify(ctx, err)
	}
	applied.annotate(child)
	return child, nil
}

func applyPolicies(ctx context.Context, policies *overrides.Set, document *overrides.Document, child *Child, observe func(overrides.Edit) error) (
	applied appliedRules, err error,
) {
	isSecret := child.place != nil && child.Resource.IsSecret()
	var guard *policyGuard
	var journal *provenance.Journal
	document.Object = child.Object
	document.Prepare = func(steps []string) {
		if guard == nil {
			if isSecret {
				child.renameStringDataInTrail()
			}
			guard, journal = newPolicyGuard(child), provenance.Continue(child.Trail)
		}
		if isSecret && len(steps) > 1 {
			exposeEntry(child.Object.Object, steps[0], steps[1])
		} else if isSecret && slices.Equal(steps, []string{"stringData"}) {
			for _, key := range child.stringKeys {
				exposeEntry(child.Object.Object, "stringData", key)
			}
		}
	}
	document.Observe = func(edit overrides.Edit) error {
		if err := guard.check(edit); err != nil {
			return err
		}
		if key, found := strings.CutPrefix(edit.Pointer, "/stringData/"); found && isSecret {
			edit.Pointer = "/data/" + key
		}
		journal.Record(edit.Policy.Author(), edit.Change)
		return observe(edit)
	}
	if applied.clusterWide, applied.namespaced, err = policies.Apply(ctx, document); err != nil {
		return applied, err
	}
	if journal != nil {
		child.Trail = journal.Trail()
	}
	for _, rule := range slices.Concat(applied.clusterWide, applied.namespaced) {
		child.Warnings = append(child.Warnings, rule.Warnings...)
	}
	return applied, nil
}

// exposeEntry moves a Secret's entry into the field, data or stringData, in which a policy looks for it. So a policy
// need not know which of the two the Blueprint has used.
func exposeEntry(secret map[string]any, field, key string) {
	other, isValues := map[string]string{"data": "stringData", "stringData": "data"}[field]
	if !isValues {
		return
	}
	if secret[field] == nil {
		secret[field] = map[string]any{}
	}
	to, isMap := secret[field].(map[string]any)
	from, _ := secret[other].(map[string]any)
	text, found := from[key].(string)
	switch {
	case !isMap || !found:
		return
	case field == "stringData" && to[key] != nil: // It wins over data.
		delete(from, key)
		return
	case IsPlaceholder(text):
	case field == "data":
		text = base64.StdEncoding.EncodeToString([]byte(text))
	default:
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return
		}
		text = string(decoded)
	}
	to[key] = text
	delete(from, key)
}
