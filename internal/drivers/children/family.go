package children

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
)

// graveMemory is how long something is remembered of a child that is gone, which is until its owner's next pass.
const graveMemory = time.Hour

// Shared is what the drivers of all kinds in a manager have in common.
type Shared struct {
	Engine  *engine.Engine
	Client  apply.Client
	Watches *apply.Watches
}

// Family is the state that the revisions of one kind's Blueprint share.
type Family struct {
	client    apply.Client
	namespace func(ctx context.Context, name string) (*metav1.PartialObjectMetadata, error)
	emit      func(context.Context, metav1.Object, engine.Event)
	// held reports whether a child is itself a managed object under a FieldDropped hold, which our write would break.
	held func(apply.Ref) bool
	// subscription is nil in a preview, which reads everything live.
	subscription *apply.Subscription

	contests contests
	// finishedRuns has, by Ref, the token of a runOnce child that was deleted after finishing, perhaps unseen by any pass.
	finishedRuns *cache.Expiring
	// replaced has, by Ref, a child that we deleted to make it again, for the sake of its setOnce values.
	replaced *cache.Expiring
}

// NewFamily returns a family whose watches end with the kind.
func NewFamily(shared Shared, kind *engine.Kind) *Family {
	f := newFamily(shared.Client, shared.Engine.Namespaces.Get)
	f.emit = kind.Emit
	f.held = func(child apply.Ref) bool { return shared.Engine.Holds(child.GroupKind, child.Key()) }
	f.subscription = shared.Watches.Subscribe(kind.Context(),
		apply.Listener{Kind: kind.GVK.GroupKind(), OnChange: kind.Wake, OnGone: f.bury, OnHealth: kind.ResyncAll})
	return f
}

func newFamily(client apply.Client, namespace func(context.Context, string) (*metav1.PartialObjectMetadata, error)) *Family {
	return &Family{
		client:       client,
		namespace:    namespace,
		emit:         func(context.Context, metav1.Object, engine.Event) {},
		held:         func(apply.Ref) bool { return false },
		finishedRuns: cache.NewExpiring(),
		replaced:     cache.NewExpiring(),
	}
}

func heldMessage(child apply.Ref) string {
	return child.String() + " is not written while its own schema is loading or has dropped one of its fields; see its Registration"
}

// Forget drops what is kept for an object that is gone.
func (f *Family) Forget(owner types.NamespacedName) { f.subscription.FollowOnly(owner, nil) }

func (f *Family) bury(child *apply.Live) {
	if child.Record.Run == "" {
		return
	}
	if done, _ := completed(child.Unstructured); done {
		f.finishedRuns.Set(child.Ref(), child.Record.Run, graveMemory)
	} else {
		f.finishedRuns.Delete(child.Ref())
	}
}
