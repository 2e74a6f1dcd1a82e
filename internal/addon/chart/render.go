package chart

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/manifest"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const hookAnnotation = "helm.sh/hook"

var (
	// templatePlace matches a place in Go's and Helm's messages. A column is dropped, since withMeter moves it.
	templatePlace = regexp.MustCompile(`(?:template: |(?:parse|execution) error at \()?[^\s/(]+/((?:templates|charts)/[^:\n]+):(\d+)(?::\d+)?\)?:?\s*`)
	// templateNoise repeats the place, or names one of our own functions.
	templateNoise = regexp.MustCompile(`executing "[^"]*" |at <registrar[A-Z][^>]*>:\s*|error calling registrar[A-Z]\w*: `)
)

// Cluster is what templates may ask of the cluster.
type Cluster interface {
	// Serves takes a group version, or one with a kind as in apps/v1/Deployment.
	Serves(ctx context.Context, apiVersion string) (bool, error)
	// Lookup returns an object or, without a name, a list. What is absent is an empty map.
	Lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)
}

// Input is all that a render depends on.
type Input struct {
	// Values has the sections of global and of the module. It is not changed.
	Values values.Tree
	// Namespace is .Release.Namespace.
	Namespace string
	// Kubernetes is the cluster's version. Empty means that of the Kubernetes packages.
	Kubernetes string
	Cluster    Cluster
	Limits     controller.Limits
}

// Empty reports whether there is nothing to render.
func (b *Bundle) Empty() bool { return b.helm == nil }

// Render returns all of the templates' objects, in the order of their files, or else manifest.Problems.
func (b *Bundle) Render(ctx context.Context, in Input) ([]*manifest.Document, error) {
	if b.Empty() {
		return nil, nil
	}
	scope, err := b.scope(ctx, in)
	if err != nil {
		return nil, b.mistake(templatesDir, err)
	}
	used := &meter{limits: in.Limits}
	functions := used.functions(ctx)
	functions["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		return in.Cluster.Lookup(ctx, apiVersion, kind, namespace, name)
	}
	outputs, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, b.helm, scope)
	if err != nil {
		return nil, manifest.Problems{b.locate(err)}
	}
	size := 0
	for _, output := range outputs {
		size += len(output)
	}
	if err := used.checkBytes(float64(size)); err != nil {
		return nil, b.mistake(templatesDir, err)
	}
	documents, problems := b.objects(outputs)
	if len(problems) > 0 {
		return nil, problems
	}
	if len(documents) > in.Limits.Children {
		return nil, b.mistake(templatesDir, fmt.Errorf("the templates make %d objects, and the limit is %d; raise it with --max-children", len(documents), in.Limits.Children))
	}
	return documents, nil
}

// capabilities asks the cluster only for what a template names, where Helm would discover everything beforehand.
type capabilities struct {
	*common.Capabilities
	APIVersions apiVersions
}

type apiVersions struct{ has func(string) (bool, error) }

// Has is called by templates.
func (v apiVersions) Has(apiVersion string) (bool, error) { return v.has(apiVersion) }

func (b *Bundle) scope(ctx context.Context, in Input) (common.Values, error) {
	able := capabilities{common.DefaultCapabilities.Copy(), apiVersions{func(name string) (bool, error) { return in.Cluster.Serves(ctx, name) }}}
	if in.Kubernetes != "" {
		version, err := common.ParseKubeVersion(in.Kubernetes)
		if err != nil {
			return nil, err
		}
		able.KubeVersion = *version
	}
	// Templates may change what they are given.
	given := values.Copy(withSubcharts(b.helm, maps.Clone(in.Values)))
	// Every render is told the same, so that a restart changes nothing.
	release := map[string]any{"Name": b.Name, "Namespace": in.Namespace, "Service": "Helm", "Revision": 1, "IsInstall": true, "IsUpgrade": false}
	return common.Values{"Values": common.Values(given), "Release": release, "Capabilities": able}, nil
}

// withSubcharts gives each subchart its own defaults and the global values.
func withSubcharts(chart *helm.Chart, tree values.Tree) values.Tree {
	for _, subchart := range chart.Dependencies() {
		given, _ := tree[subchart.Name()].(values.Tree)
		own := values.Merge(values.Merge(subchart.Values, given), values.Tree{values.Global: tree[values.Global]})
		tree[subchart.Name()] = withSubcharts(subchart, own)
	}
	return tree
}

func (b *Bundle) objects(outputs map[string]string) (documents []*manifest.Document, problems manifest.Problems) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		_, file, _ := strings.Cut(name, "/")
		found, mistakes := manifest.Parse(b.placeOf(file, outputs[name]), []byte(outputs[name]))
		problems = append(problems, mistakes...)
		for _, document := range found {
			metadata, _ := document.Object.Object["metadata"].(map[string]any)
			annotations, _ := metadata["annotations"].(map[string]any)
			switch hook := annotations[hookAnnotation]; hook {
			case nil:
				documents = append(documents, document)
			case "test", "test-success":
			default:
				problems = append(problems, document.Errorf(`metadata.annotations["`+hookAnnotation+`"]`, "Helm's hooks are not run; use one in hooks/"))
			}
		}
	}
	return documents, problems
}

// placeOf says so if the lines of a template's output are not its own.
func (b *Bundle) placeOf(file, output string) string {
	for _, source := range b.helm.Templates {
		if source.Name == file && strings.Count(string(source.Data), "\n") == strings.Count(output, "\n") {
			return b.path(file)
		}
	}
	return b.path(file) + " (rendered)"
}

// locate places an error in the innermost template that it names.
func (b *Bundle) locate(err error) manifest.Problem {
	problem := manifest.Problem{File: b.path(templatesDir), Message: err.Error()}
	if places := templatePlace.FindAllStringSubmatchIndex(problem.Message, -1); places != nil {
		text, last := problem.Message, places[len(places)-1]
		problem.File, problem.Message = b.path(text[last[2]:last[3]]), text[last[1]:]
		problem.Line, _ = strconv.Atoi(text[last[4]:last[5]])
		if problem.Message == "" { // The message ends with a second place.
			problem.Message = strings.TrimSpace(text[places[0][1]:])
		}
	}
	problem.Message = strings.Join(strings.Fields(templateNoise.ReplaceAllString(problem.Message, "")), " ")
	return problem
}
