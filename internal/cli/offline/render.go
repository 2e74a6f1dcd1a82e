package offline

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/manifest"
	"github.com/crd-registrar/registrar/internal/render"
)

// Rendering is what the given objects stand for.
type Rendering struct {
	// Objects has the children or the request of each object with a Blueprint, and as they were given the others that none has read.
	Objects []*unstructured.Unstructured
	// Owners counts the objects with a Blueprint, and the others what they stand for.
	Owners, Children, Requests int
	// Problems also warn of each resource that waits.
	Problems manifest.Problems
}

// Render runs the manager's pipeline on each object that has a Blueprint.
func (p *Project) Render(ctx context.Context, showSecrets bool, progress func(done, total int)) Rendering {
	var r Rendering
	given := &givenObjects{project: p, byKind: map[schema.GroupKind][]*Object{}, read: sets.Set[*Object]{}}
	for _, object := range p.Objects {
		kind := kindOf(object.Document)
		given.byKind[kind] = append(given.byKind[kind], object)
	}
	children := map[*Object][]*unstructured.Unstructured{}
	owners := map[apply.Ref]*Object{}
	for i, object := range p.Objects {
		progress(i, len(p.Objects))
		if !object.hasBlueprint() || object.CRD.blueprint.program == nil {
			continue
		}
		output, problems := given.render(ctx, object, showSecrets)
		if r.Problems = append(r.Problems, problems...); output == nil {
			continue
		}
		r.Owners, r.Children = r.Owners+1, r.Children+len(output.Children)
		if output.request != nil {
			r.Requests, children[object] = r.Requests+1, []*unstructured.Unstructured{output.request}
		}
		for _, child := range output.Children {
			ref := apply.RefOf(child.Object)
			if first := owners[ref]; first == nil {
				owners[ref] = object
			} else if child.Resource.Shared {
				continue
			} else {
				r.Problems = append(r.Problems, object.Document.Errorf("", "%s is also a child of the object at %s, so one of the two would report Conflict",
					ref, first.Document.Place()))
			}
			children[object] = append(children[object], child.Object)
		}
	}

	for _, object := range p.Objects {
		switch {
		case object.hasBlueprint():
			r.Objects = append(r.Objects, children[object]...)
		case !given.read.Has(object) && kindOf(object.Document) != NamespaceKind:
			r.Objects = append(r.Objects, object.Document.Object)
			if object.CRD != nil && object.CRD.Labelled() {
				r.Problems = append(r.Problems, object.Document.Warnf("kind", "no Blueprint named %s was given, so this object has no children", object.CRD.Name))
			}
		}
	}
	return r
}

func (o *Object) hasBlueprint() bool { return o.CRD != nil && o.CRD.blueprint != nil }

// givenObjects stands in for a cluster that holds only what the files do.
type givenObjects struct {
	project *Project
	byKind  map[schema.GroupKind][]*Object
	read    sets.Set[*Object]
}

// rendered has a request if the Blueprint has http.
type rendered struct {
	*render.Output
	request *unstructured.Unstructured
}

func (g *givenObjects) render(ctx context.Context, object *Object, showSecrets bool) (*rendered, manifest.Problems) {
	blueprint, ref := object.CRD.blueprint, apply.RefOf(object.Stored)
	watched, problems := object.inVersion(ctx, blueprint.version)
	if len(problems) > 0 {
		return nil, problems
	}
	cluster := &surroundings{givenObjects: g, owner: object}
	request := render.Request{Object: asCreated(watched, "self"), Cluster: cluster, Placeholders: true}
	if ref.Namespace != "" {
		request.Namespace = g.namespace(ref.Namespace)
	}
	output, err := render.Run(ctx, blueprint.program, request)
	result := &rendered{Output: output}
	if http := blueprint.program.HTTP; http != nil && err == nil {
		result.request, err = renderRequest(ctx, output.API(), http, watched, showSecrets)
	}
	if problems = Locate(blueprint.Document, err); err == nil {
		for _, child := range output.Children {
			problems = append(problems, fieldProblems(blueprint.Document, refusedMetadata(child))...)
			// Without a Secret among the inputs, a Secret child holds only what the object and the Blueprint show anyway.
			if cluster.readSecret && !showSecrets {
				problems = append(problems, Locate(blueprint.Document, mask(child.Object, child.Sensitive))...)
			}
		}
	}
	if len(problems) > 0 {
		for i := range problems {
			problems[i].Message += fmt.Sprintf(" (rendering %s, %s)", ref, object.Document.Place())
		}
		return nil, problems
	}
	for _, waiting := range output.Waiting {
		format := "%s: the resource %q is not rendered: %s"
		if waiting.Input {
			format = "%s: the input %q was not given with -f: %s"
		}
		problems = append(problems, object.Document.Warnf("", format, ref, waiting.ID, output.Redact(waiting.Message)))
	}
	return result, problems
}

// inVersion returns the object as the manager would read it.
func (o *Object) inVersion(ctx context.Context, version string) (*unstructured.Unstructured, manifest.Problems) {
	gvk := o.Stored.GroupVersionKind()
	if gvk.Version == version {
		return o.Stored, nil
	}
	if conversion := o.CRD.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
		return nil, manifest.Problems{o.Document.Errorf("apiVersion", "only the CRD's webhook can convert this object; give it in version %s", version)}
	}
	converted := &Object{Document: o.Document, Stored: o.Stored.DeepCopy()}
	converted.Stored.SetGroupVersionKind(gvk.GroupKind().WithVersion(version))
	return converted.Stored, o.CRD.admit(ctx, converted)
}

func (g *givenObjects) namespace(name string) *unstructured.Unstructured {
	for _, object := range g.byKind[NamespaceKind] {
		if object.Stored.GetName() == name {
			return object.Stored
		}
	}
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(NamespaceKind.WithVersion("v1"))
	bare.SetName(name)
	storeBuiltin(bare)
	return bare
}

// surroundings is the render.Cluster of one object.
type surroundings struct {
	*givenObjects
	owner      *Object
	readSecret bool
}

// Namespaced guesses the scope of an unknown kind, so that its children can be shown all the same.
func (s *surroundings) Namespaced(_ context.Context, gvk schema.GroupVersionKind) (bool, error) {
	if kind, known := s.project.kind(gvk); known {
		return kind.Namespaced, nil
	}
	return s.owner.Stored.GetNamespace() != "" || s.owner.CRD.blueprint.namesNamespace(gvk), nil
}

// namesNamespace reports whether any template or input of a kind has a namespace.
func (b *Blueprint) namesNamespace(gvk schema.GroupVersionKind) bool {
	for _, input := range b.Spec.Inputs {
		if schema.FromAPIVersionAndKind(input.APIVersion, input.Kind) == gvk && input.Namespace != "" {
			return true
		}
	}
	for _, resource := range b.Spec.Resources {
		var template unstructured.Unstructured
		if template.UnmarshalJSON(resource.Template.Raw) == nil && template.GroupVersionKind() == gvk && template.GetNamespace() != "" {
			return true
		}
	}
	return false
}

// Inputs finds the given objects that a query asks for.
func (s *surroundings) Inputs(_ context.Context, query render.Query) ([]*unstructured.Unstructured, error) {
	var found []*unstructured.Unstructured
	for _, object := range s.byKind[query.GVK.GroupKind()] {
		stored := object.Stored
		if (query.Namespace == "" || query.Namespace == stored.GetNamespace()) && (query.Name == "" || query.Name == stored.GetName()) &&
			(query.Selector == nil || query.Selector.Matches(labels.Set(stored.GetLabels()))) {
			s.read.Insert(object)
			s.readSecret = s.readSecret || query.GVK.GroupKind() == secretKind
			found = append(found, stored)
		}
	}
	return found, nil
}

// Live takes a child for applied as it is, so that only what a server would add stays a placeholder.
func (*surroundings) Live(_ context.Context, child *render.Child) (*unstructured.Unstructured, error) {
	return asCreated(child.Object, "resources."+child.Resource.ID), nil
}

// asCreated returns a copy with placeholders for the metadata that every stored object has. name is how expressions
// know the object.
func asCreated(object *unstructured.Unstructured, name string) *unstructured.Unstructured {
	created := object.DeepCopy()
	metadata, _ := created.Object["metadata"].(map[string]any)
	for _, field := range []string{"uid", "creationTimestamp"} {
		if metadata[field] == nil {
			metadata[field] = "<unknown: " + name + ".metadata." + field + ">"
		}
	}
	return created
}
