package engine

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/shape"
	"github.com/crd-registrar/registrar/internal/status"
)

// snapshot is what a kind keeps of one generation of its CRD. It is immutable.
type snapshot struct {
	generation int64
	shape      *shape.Shape
	status     *status.Schema
	converted  bool // versions differ by a conversion webhook

	changedAt   metav1.Time // when the CRD's spec last changed
	listedAt    string      // the resourceVersion of the first list by this schema; empty until it arrives
	listedSince time.Time
	history     v1.SchemaHistory
}

// witness returns the fields that objects are known to have and a shape lacks, or false if that cannot be known.
type witness func(*shape.Shape) (strays sets.Set[string], sure bool)

// newSnapshot also reports whether a field that was dropped has returned.
func newSnapshot(crd *apiextensionsv1.CustomResourceDefinition, version string, past v1.SchemaHistory, ask witness) (s *snapshot, restored bool) {
	root := shape.Of(crd, version)
	s = &snapshot{
		generation: crd.Generation,
		shape:      root,
		status:     status.SchemaOf(crd, version, root),
		converted:  crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter,
		changedAt:  specChangedAt(crd),
	}

	unnamed := root.AtomicPaths()
	if s.converted {
		unnamed = root.Paths() // The managedFields of a writer who uses another version name none of these.
	}
	inStatus := func(path string) bool { return strings.HasPrefix(path, "/status") }
	s.history = v1.SchemaHistory{
		Version:      version,
		AtomicFields: slices.DeleteFunc(unnamed, inStatus),
		OpenFields:   slices.DeleteFunc(root.OpenPaths(), inStatus),
	}

	for _, dropped := range past.DroppedFields {
		if root.Keeps(dropped.Path) {
			restored = true
		} else {
			s.history.DroppedFields = append(s.history.DroppedFields, dropped)
		}
	}
	// Behind a conversion webhook, another version's fields are renamed and not dropped.
	if !s.converted || past.Version == version {
		for _, path := range s.unnamedLosses(past, ask) {
			s.history.DroppedFields = withDropped(s.history.DroppedFields, v1.DroppedField{Path: path, Atomic: true})
		}
	}
	return s, restored
}

// unnamedLosses returns the fields that have left the schema since past and that no managedFields will name.
func (s *snapshot) unnamedLosses(past v1.SchemaHistory, ask witness) (lost []string) {
	wasOpen := func(path string) bool {
		return slices.ContainsFunc(past.OpenFields, func(open string) bool { return strings.HasPrefix(path, open+"/") })
	}
	if strays, sure := ask(s.shape); sure {
		return slices.DeleteFunc(sets.List(strays), func(path string) bool {
			return !slices.Contains(past.AtomicFields, path) && (!wasOpen(path) || !strings.Contains(path, "/*/"))
		})
	}

	described := sets.Set[string]{}
	for _, path := range past.AtomicFields {
		described.Insert(shape.Parent(path))
		if !s.shape.Keeps(path) && s.shape.Keeps(shape.Parent(path)) {
			lost = append(lost, path)
		}
	}
	described.Delete(past.OpenFields...)
	// Items that could hold anything now have a schema, so they may have lost anything.
	for _, path := range s.shape.ItemPaths() {
		item := shape.Parent(path)
		if wasOpen(path) && !strings.HasPrefix(path, "/status") && !described.Has(item) && !s.shape.Keeps(item+"/*") {
			lost = append(lost, item+"/*")
		}
	}
	return lost
}

// listed returns the snapshot once its first list has arrived, with marks for the fields that it dropped itself.
func (s *snapshot) listed(resourceVersion string) *snapshot {
	next := *s
	next.listedAt, next.listedSince = resourceVersion, time.Now()
	next.history.DroppedFields = slices.Clone(s.history.DroppedFields)
	for i, dropped := range next.history.DroppedFields {
		if dropped.ResourceVersion == "" {
			next.history.DroppedFields[i] = next.droppedNow(dropped.Path, dropped.Atomic)
		}
	}
	return &next
}

// droppedNow marks a field as dropped by this very generation, which is the latest that it can have been.
func (s *snapshot) droppedNow(path string, atomic bool) v1.DroppedField {
	return v1.DroppedField{Path: path, Atomic: atomic, Time: s.changedAt, ResourceVersion: s.listedAt}
}

// withDropped adds a field to a list that is sorted by path, unless it is there.
func withDropped(list []v1.DroppedField, field v1.DroppedField) []v1.DroppedField {
	i, found := findDropped(list, field.Path)
	if found {
		return list
	}
	return slices.Insert(list, i, field)
}

func findDropped(list []v1.DroppedField, path string) (int, bool) {
	return slices.BinarySearchFunc(list, path, func(f v1.DroppedField, path string) int { return cmp.Compare(f.Path, path) })
}

// specChangedAt may be too late, never too early.
func specChangedAt(crd *apiextensionsv1.CustomResourceDefinition) metav1.Time {
	var latest metav1.Time
	for _, entry := range crd.ManagedFields {
		if entry.Time != nil && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:versions"`)) && latest.Before(entry.Time) {
			latest = *entry.Time
		}
	}
	if latest.IsZero() {
		return metav1.NewTime(time.Now().Truncate(time.Second))
	}
	return latest
}
