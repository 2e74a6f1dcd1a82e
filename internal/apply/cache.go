package apply

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crd-registrar/registrar/internal/watch"
	"github.com/crd-registrar/registrar/internal/wire"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Cache holds the children of one kind.
type Cache struct {
	informer     *watch.Informer[*packed]
	subscription *Subscription
}

// Get returns a child, or nil.
func (c *Cache) Get(key types.NamespacedName) *Live {
	if cached := c.informer.Get(key); cached != nil {
		return cached.unpack()
	}
	return nil
}

// Write stores the answer to a write of a child, ahead of the watch. The watch is often faster than the answer, so the
// child's events do not wake its owner meanwhile. If they turn out to be of more than this write, they do so afterwards.
func (c *Cache) Write(child *Desired, write func() (*Live, error)) (written *Live, err error) {
	flights := &c.subscription.flights
	f := flight{child.owner.Key(), child.Ref}
	flights.begin(f)
	defer func() {
		if muted := flights.end(f); muted && (written == nil || !c.holds(written)) {
			c.subscription.listener.OnChange(f.owner)
		}
	}()
	if written, err = write(); err == nil && !c.holds(written) {
		c.informer.Put(pack(written))
	}
	return written, err
}

func (c *Cache) holds(live *Live) bool {
	cached := c.informer.Get(watch.Key(live))
	return cached != nil && cached.ResourceVersion == live.GetResourceVersion()
}

// packed is a cached child. As JSON it takes a fraction of what its maps would, and the collector need not scan it.
type packed struct {
	metav1.ObjectMeta // only what identifies this version of it

	label string // the owner label
	owner string // of its record
	ours  fieldSet
	json  []byte
}

func toPacked(raw any) *packed {
	if converted, done := raw.(*packed); done {
		return converted
	}
	object, _ := raw.(*unstructured.Unstructured)
	return pack(toLive(object))
}

func pack(live *Live) *packed {
	text, err := wire.Encode(live.Object)
	if err != nil {
		panic(fmt.Errorf("encode %s, which came as JSON: %w", live.Ref(), err))
	}
	return &packed{ObjectMeta: identityOf(live), label: live.label(k8s.OwnerLabel), owner: live.Record.Owner, ours: live.ours, json: text}
}

func identityOf(live *Live) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: live.GetNamespace(), Name: live.GetName(), UID: live.GetUID(), ResourceVersion: live.GetResourceVersion()}
}

func (p *packed) unpack() *Live {
	fields, err := wire.Decode(p.json)
	if err != nil {
		panic(fmt.Errorf("decode the cached %s: %w", watch.Key(p), err))
	}
	live := &Live{Unstructured: &unstructured.Unstructured{Object: fields}, ours: p.ours}
	live.Record, live.copied = parseRecord(live.Unstructured)
	return live
}

// Equal spares a relist the decoding of every child. Each list has all owners looked at, whatever differs.
func (*packed) Equal(*packed) bool { return true }
