package offline

import (
	"context"
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/kro"
	"github.com/crd-registrar/registrar/internal/manifest"
)

// Translate returns a CRD and a Blueprint for each kro definition, ready to be edited. CRDs among the documents
// describe the children's kinds.
func Translate(ctx context.Context, documents []*manifest.Document) ([]*unstructured.Unstructured, manifest.Problems) {
	p := Load(ctx, slices.DeleteFunc(slices.Clone(documents), func(d *manifest.Document) bool { return kindOf(d) != CRDKind }), Options{})
	var definitions []*manifest.Document
	for _, document := range documents {
		switch {
		case kindOf(document) == CRDKind:
		case !kro.IsDefinition(document.Object):
			p.report(document.Warnf("kind", "a %s of %s is not a kro ResourceGraphDefinition, and is left out", document.Object.GetKind(), document.Object.GetAPIVersion()))
		case p.claim(document, document.Object):
			definitions = append(definitions, document)
		}
	}
	// One definition's children may be of another's kind, which a first round makes known.
	if len(definitions) > 1 {
		for _, definition := range definitions {
			if translation, err := kro.Translate(definition.Object, p.kind); err == nil {
				p.register(&CRD{CustomResourceDefinition: translation.CRD})
			}
		}
	}

	var objects []*unstructured.Unstructured
	sources := map[string]*manifest.Document{}
	for _, definition := range definitions {
		translation, err := kro.Translate(definition.Object, p.kind)
		if err != nil {
			p.report(Locate(definition, err)...)
			continue
		}
		if first := sources[translation.CRD.Name]; first != nil {
			p.report(definition.Errorf("spec.schema.kind", "the definition at %s also gives the CRD %s", first.Place(), translation.CRD.Name))
		}
		sources[translation.CRD.Name] = definition
		for _, note := range translation.Notes {
			p.report(definition.Warnf(note.Path, "%v", note.Err))
		}
		crd, crdErr := editable(translation.CRD, CRDKind.WithVersion(apiextensionsv1.SchemeGroupVersion.Version))
		blueprint, blueprintErr := editable(translation.Blueprint, BlueprintKind.WithVersion(v1.GroupVersion.Version))
		p.report(Locate(definition, errors.Join(crdErr, blueprintErr))...)
		objects = append(objects, crd, blueprint)
	}
	return objects, p.Problems
}

// editable leaves out what only a server fills in.
func editable(typed runtime.Object, gvk schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(gvk)
	return object, nil
}
