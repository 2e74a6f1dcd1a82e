// Package offline does to files what an API server and a manager would do to their objects, without either.
package offline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/manifest"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// The kinds that the files' other objects depend on.
var (
	CRDKind       = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
	BlueprintKind = v1.GroupVersion.WithKind("Blueprint").GroupKind()
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
)

// Options say what the files leave open.
type Options struct {
	// Namespace is for namespaced objects that name none. Empty means default.
	Namespace string
	Limits    controller.Limits
	// Installed are a cluster's CRDs, which count wherever the files have none of the same name.
	Installed []*apiextensionsv1.CustomResourceDefinition
}

// Project is what some files hold. Whatever has a mistake is left out of it, and is in Problems.
type Project struct {
	CRDs       []*CRD
	Blueprints []*Blueprint
	// Objects are all other documents, in the order in which they were given.
	Objects  []*Object
	Problems manifest.Problems

	options Options
	kinds   map[schema.GroupKind]*CRD // given, installed and our own
	named   map[string]*CRD
	places  map[apply.Ref]*manifest.Document
}

// Object is a document that is neither a CRD nor a Blueprint.
type Object struct {
	Document *manifest.Document
	// Stored is what the server would make of it: with its namespace and its CRD's defaults.
	Stored *unstructured.Unstructured
	// CRD is nil for a built-in or unknown kind.
	CRD *CRD
}

// Blueprint is one that has compiled.
type Blueprint struct {
	*v1.Blueprint
	Document *manifest.Document

	version string
	program *compile.Program
}

// Load validates the documents and compiles the Blueprints.
func Load(ctx context.Context, documents []*manifest.Document, options Options) *Project {
	options.Namespace = cmp.Or(options.Namespace, metav1.NamespaceDefault)
	p := &Project{options: options, kinds: map[schema.GroupKind]*CRD{}, named: map[string]*CRD{}, places: map[apply.Ref]*manifest.Document{}}
	for _, definition := range slices.Concat(options.Installed, ownCRDs()) {
		p.register(&CRD{CustomResourceDefinition: definition})
	}
	byKind := func(kind schema.GroupKind) []*manifest.Document {
		return slices.DeleteFunc(slices.Clone(documents), func(d *manifest.Document) bool { return kindOf(d) != kind })
	}
	for _, document := range byKind(CRDKind) {
		p.addCRD(ctx, document)
	}
	for _, document := range byKind(BlueprintKind) {
		p.addBlueprint(ctx, document)
	}
	for _, document := range documents {
		if kind := kindOf(document); kind == CRDKind || kind == BlueprintKind {
			continue
		}
		if object := p.admit(ctx, document); object != nil {
			p.Objects = append(p.Objects, object)
		}
	}
	return p
}

func kindOf(document *manifest.Document) schema.GroupKind {
	return document.Object.GroupVersionKind().GroupKind()
}

func (p *Project) register(crd *CRD) {
	p.kinds[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}], p.named[crd.Name] = crd, crd
}

func (p *Project) crdNames() []string { return slices.Sorted(maps.Keys(p.named)) }

// report returns whether problems has no mistake.
func (p *Project) report(problems ...manifest.Problem) bool {
	p.Problems = append(p.Problems, problems...)
	return len(manifest.Problems(problems).Mistakes()) == 0
}

// claim returns whether document is the first to define object.
func (p *Project) claim(document *manifest.Document, object *unstructured.Unstructured) bool {
	ref := apply.RefOf(object)
	if ref.GroupKind == CRDKind {
		ref.Namespace = metav1.NamespaceNone
	}
	if first := p.places[ref]; first != nil {
		return p.report(document.Errorf("metadata.name", "%s is already defined at %s", ref, first.Place()))
	}
	p.places[ref] = document
	return true
}
