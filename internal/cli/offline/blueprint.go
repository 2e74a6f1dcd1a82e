package offline

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/builtin"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/manifest"
	"github.com/crd-registrar/registrar/internal/shape"
)

func (p *Project) addBlueprint(ctx context.Context, document *manifest.Document) {
	blueprint := &Blueprint{Blueprint: &v1.Blueprint{}, Document: document}
	crd := p.named[document.Object.GetName()]
	if crd != nil && crd.blueprint == nil {
		crd.blueprint = blueprint
	}
	object := p.admit(ctx, document)
	if object == nil {
		return
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Stored.Object, blueprint.Blueprint); err != nil {
		p.report(document.Errorf("", "%v", err))
		return
	}
	switch {
	case crd == nil:
		p.report(document.Errorf("metadata.name", "a Blueprint has the name of its CRD, and no CRD %q was given with -f%s",
			blueprint.Name, expr.Suggest(blueprint.Name, p.crdNames())))
	case crd.broken:
	case p.report(p.compile(blueprint, crd)...):
		p.Blueprints = append(p.Blueprints, blueprint)
	}
}

func (p *Project) compile(blueprint *Blueprint, crd *CRD) manifest.Problems {
	if err := compile.CheckVersion(crd.CustomResourceDefinition, blueprint.Spec.Version); err != nil {
		return Locate(blueprint.Document, err)
	}
	if blueprint.version = crd.watchedVersion(); blueprint.version == "" {
		return manifest.Problems{blueprint.Document.Errorf("metadata.name", "the CRD serves no version: set served to true in one")}
	}
	options := compile.Options{Version: blueprint.version, Limits: p.options.Limits, Kinds: p.kind}
	if len(p.options.Installed) == 0 {
		options.UnknownKind = "has no CRD among the files given with -f"
	}
	program, err := compile.Compile(&blueprint.Spec, crd.CustomResourceDefinition, options)
	if err != nil {
		return Locate(blueprint.Document, err)
	}
	blueprint.program = program
	warnings := Locate(blueprint.Document, compile.Errors(program.Warnings))
	for i := range warnings {
		warnings[i].Warning = true
	}
	return warnings
}

func (c *CRD) watchedVersion() string {
	if c.blueprint != nil && c.blueprint.Spec.Version != "" {
		return c.blueprint.Spec.Version
	}
	return shape.WatchedVersion(c.CustomResourceDefinition)
}

func (p *Project) kind(gvk schema.GroupVersionKind) (compile.Kind, bool) {
	if crd := p.kinds[gvk.GroupKind()]; crd != nil {
		if crd.broken {
			return compile.Kind{Namespaced: true}, true
		}
		return compile.KindOf(crd.CustomResourceDefinition, gvk.Version)
	}
	known, namespaced, found := builtin.Schema(gvk)
	return compile.Kind{Schema: known, Namespaced: namespaced}, found
}

// Locate gives each of the errors in err the line of the field that it names.
func Locate(document *manifest.Document, err error) manifest.Problems {
	if err == nil {
		return nil
	}
	if list, ok := errors.AsType[compile.Errors](err); ok {
		var problems manifest.Problems
		for _, inner := range list {
			problems = append(problems, Locate(document, inner)...)
		}
		return problems
	}
	if mistake, ok := errors.AsType[*expr.FieldError](err); ok {
		return manifest.Problems{document.Errorf(mistake.Path, "%s", strings.TrimPrefix(err.Error(), mistake.Path+": "))}
	}
	return manifest.Problems{document.Errorf("", "%v", err)}
}
