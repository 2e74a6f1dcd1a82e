// Package blueprint decides which revision of a kind's Blueprint runs: the present one if it compiles, and otherwise
// the last that did.
package blueprint

import (
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/drivers/children"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/controller"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Keeper chooses the revision for one kind. A choice is made by Choose, stored on the Registration, and only then
// put to work by Activate: a restart must never fall back to an older revision than has run, which would prune.
type Keeper struct {
	kind   *engine.Kind
	family *children.Family
	limits controller.Limits

	chosen *choice
	active *choice
}

// stamp identifies one revision of a Blueprint.
type stamp struct {
	uid        types.UID
	generation int64
}

type choice struct {
	crdGeneration int64
	present       stamp // zero without a Blueprint
	revision      *v1.BlueprintRevision
	program       *compile.Program // nil if no revision can run
	err           error            // why the present revision cannot
}

// NewKeeper returns a keeper that has chosen nothing yet.
func NewKeeper(kind *engine.Kind, shared children.Shared, limits controller.Limits) *Keeper {
	return &Keeper{kind: kind, family: children.NewFamily(shared, kind), limits: limits}
}

func stampOf(revision *v1.BlueprintRevision) stamp {
	if revision == nil {
		return stamp{}
	}
	return stamp{revision.UID, revision.Generation}
}

func revisionOf(present *v1.Blueprint) *v1.BlueprintRevision {
	if present == nil {
		return nil
	}
	return &v1.BlueprintRevision{UID: present.UID, Generation: present.Generation, Spec: present.Spec}
}

// Stale reports whether Choose has something new to go by. present and stored may be nil.
func (k *Keeper) Stale(present *v1.Blueprint, stored *v1.BlueprintRevision) bool {
	c := k.chosen
	if c == nil || c.crdGeneration != k.kind.Generation() || c.present != stampOf(revisionOf(present)) {
		return true
	}
	// Another manager may have seen a good revision that this one skipped.
	return stampOf(c.revision) != c.present && stampOf(k.lastGood(stored)) != stampOf(c.revision)
}

// Choose compiles. crd is the loaded one, and may be nil if present is.
func (k *Keeper) Choose(crd *apiextensionsv1.CustomResourceDefinition, present *v1.Blueprint, stored *v1.BlueprintRevision) {
	candidate := revisionOf(present)
	c := &choice{crdGeneration: k.kind.Generation(), present: stampOf(candidate), revision: k.lastGood(stored)}
	k.chosen = c
	if candidate == nil {
		return
	}
	if c.program, c.err = k.compile(crd, candidate); c.err == nil {
		c.revision = candidate
	} else if c.revision != nil && stampOf(c.revision) != c.present {
		c.program, _ = k.compile(crd, c.revision) // The present revision's mistake is the one to mend.
	}
}

func (k *Keeper) compile(crd *apiextensionsv1.CustomResourceDefinition, revision *v1.BlueprintRevision) (program *compile.Program, err error) {
	err = engine.Recover(k.kind.Context(), func() (err error) {
		program, err = compile.Blueprint(&revision.Spec, crd, k.kind.GVK.Version, k.limits)
		return err
	})
	if err != nil {
		return nil, err
	}
	return program, nil
}

func (k *Keeper) lastGood(stored *v1.BlueprintRevision) *v1.BlueprintRevision {
	if k.chosen == nil {
		return stored
	}
	if own := k.chosen.revision; stored == nil || own != nil && own.UID == stored.UID && own.Generation > stored.Generation {
		return own
	}
	return stored
}

// Revision returns what the Registration must hold before Activate. It is stored itself if that is as recent.
func (k *Keeper) Revision(stored *v1.BlueprintRevision) *v1.BlueprintRevision {
	own := k.chosen.revision
	if own == nil || stored != nil && stored.UID == own.UID && stored.Generation >= own.Generation {
		return stored
	}
	return own
}

// Driver is the name of the chosen driver, or empty without a Blueprint.
func (k *Keeper) Driver() string {
	if k.chosen.present == (stamp{}) {
		return ""
	}
	return children.Name
}

// Activate binds the choice to the kind, unless it already is.
func (k *Keeper) Activate() {
	c := k.chosen
	if k.active == c {
		return
	}
	k.active = c
	binding := engine.Binding{Name: k.Driver(), StateAnnotation: k8s.InventoryAnnotation}
	if c.revision != nil {
		spec := &c.revision.Spec
		binding.Driver = k.family.Driver(spec, c.program, k.limits.ChainDepth)
		binding.Adoption, binding.Abandon = spec.Adoption, spec.DeletionPolicy.Is(v1.DeletionPolicyAbandon)
	}
	if c.err != nil && c.program == nil {
		binding.Err = errors.New("nothing is changed until the Blueprint compiles: " + c.err.Error())
	}
	k.kind.Bind(binding)
}

// Condition is the present Blueprint's Ready.
func (k *Keeper) Condition() metav1.Condition {
	c := k.chosen
	if c.err == nil {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: k8s.ReasonCompiled}
	}
	message := c.err.Error()
	if c.program != nil {
		message = fmt.Sprintf("%s (the last good revision, generation %d, keeps running)", message, c.revision.Generation)
	}
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: k8s.ReasonCompileFailed, Message: message}
}
