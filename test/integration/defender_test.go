package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func deleting(object *unstructured.Unstructured) error {
	return differs(object.GetDeletionTimestamp() != nil, true)
}

// deafTo keeps a manager's watch on a resource a list that never hears of a change.
func deafTo(resource string) func(*http.Request) error {
	return func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, resource) && r.URL.Query().Get("watch") == "true" {
			if r.URL.Query().Get("sendInitialEvents") == "" {
				<-r.Context().Done()
			}
			return http.ErrNotSupported
		}
		return nil
	}
}

// findsItsChildren reinstalls a kind, and checks that an object of the same name owns the same children again.
func (k *kind) findsItsChildren(name string) {
	k.w.Helper()
	child := k.w.configMap(name + "-a")
	uid := child.get().GetUID()
	k.install()
	widget := k.create(name, "spec: {color: blue}")
	widget.awaitReady()
	k.w.equal("the child", []any{child.get().GetUID(), field(child.get(), "data/color")}, []any{uid, "blue"})
	widget.delete()
	widget.awaitGone()
	k.w.must(child.absent())
}

func TestDeletingACRDKeepsEveryChild(t *testing.T) {
	t.Run("with the manager running", func(t *testing.T) {
		w := parallel(t)
		w.needControllerManager()
		w.start(settings{})
		k := w.widgets()
		widget := k.ready("one")
		k.ready("two").annotate(actuationKey, "paused")
		one, two := w.childrenUntouched("one"), w.childrenUntouched("two")
		w.equal("ownerReferences", w.configMap("one-a").get().GetOwnerReferences(), "[]")

		k.crd.delete()
		k.crd.awaitGone()
		k.registration.awaitGone()
		widget.awaitEvent("Abandoned", k.name)
		one()
		k.findsItsChildren("one")
		two()
	})

	t.Run("with the manager stopped", func(t *testing.T) {
		w := parallel(t)
		o := w.start(settings{})
		k := w.widgets()
		widget := k.ready("one")
		kept := w.childrenUntouched("one")
		o.stop()

		k.crd.delete()
		widget.await("to be deleted", deleting)
		w.start(settings{})
		k.crd.awaitGone()
		kept()
		k.findsItsChildren("one")
	})

	t.Run("with only a defender and a half-deleted object", func(t *testing.T) {
		w := parallel(t)
		o := w.start(settings{})
		k := w.widgets()
		half := k.ready("half")
		k.ready("whole")
		halfKept, wholeKept := w.childrenUntouched("half"), w.childrenUntouched("whole")
		o.stop()

		defender := w.start(defenderOnly)
		half.delete()
		half.awaitFinalizers(ourFinalizer)
		k.crd.delete()
		k.crd.awaitGone()
		halfKept()
		wholeKept()
		w.equal("the lone defender's requests for children", defender.sent("configmaps"), "[]")
		w.start(settings{})
		k.findsItsChildren("half")
	})

	t.Run("when the object's deletion is seen first", func(t *testing.T) {
		w := parallel(t)
		k := w.widgets()
		k.create("early", "spec: {color: red}") // Once that works, the CRD is Established.
		o := w.start(settings{before: deafTo("/customresourcedefinitions")})
		k.ready("one")
		kept := w.childrenUntouched("one")

		k.crd.delete()
		k.crd.awaitGone()
		o.stop()
		kept()
	})

	t.Run("when the defender's finalizer was erased", func(t *testing.T) {
		w := parallel(t)
		o := w.start(settings{})
		k := w.widgets()
		widget := k.ready("one")
		kept := w.childrenUntouched("one")
		o.stop()
		widget.patch("metadata: {finalizers: [" + ourFinalizer + "]}")
		k.crd.delete()
		widget.await("to be deleted", deleting)

		w.start(resourceOnly)
		widget.awaitReason("Deleting", "deletion defender")
		k.registration.awaitReason("Terminating")
		w.start(defenderOnly)
		k.crd.awaitGone()
		kept()
	})
}

func TestACRDForcedAwayAndReinstalledDeletesNothing(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	kept := w.childrenUntouched("one")
	o.stop()

	k.crd.delete()
	widget.await("to be deleted", deleting)
	k.crd.patch("metadata: {finalizers: null}")
	k.crd.awaitGone()
	k.install()
	widget.await("to come back", deleting)

	w.start(settings{})
	widget.awaitGone()
	kept()
	k.ready("one")
	kept()
}

func TestADeletionWaitsForTheDefenderAndSaysSo(t *testing.T) {
	w := parallel(t)
	w.start(resourceOnly)
	widget := w.widgets().ready("one")
	kept := w.childrenUntouched("one")

	widget.delete()
	widget.awaitReason("Deleting", "--controllers=deletion-defender", defenderHold)
	kept()
	w.start(defenderOnly)
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestTheDefenderDecidesNothingWithoutTheCRD(t *testing.T) {
	w := parallel(t)
	var outage atomic.Bool
	w.start(settings{before: func(r *http.Request) error {
		if outage.Load() && strings.Contains(r.URL.Path, "/customresourcedefinitions/") {
			return http.ErrHandlerTimeout
		}
		return nil
	}})
	k := w.widgets()
	widget := k.ready("one")

	outage.Store(true)
	widget.delete()
	w.eventually("the defender to fail", func() error {
		return differs(k.metric("registrar_reconciles_total", "deletion-defender", "error") >= 3, true)
	})
	w.equal("finalizers", widget.get().GetFinalizers(), []string{ourFinalizer, defenderHold})
	outage.Store(false)
	widget.awaitGone()
}
