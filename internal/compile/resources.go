package compile

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
)

var (
	validID = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,62}$`)
	// CEL's other reserved words, such as namespace, may follow a dot.
	keywords = []string{"true", "false", "null", "in"}
	// serverMetadata comes with a manifest pasted from kubectl get, and would make an apply fail.
	serverMetadata = []string{
		"uid", "resourceVersion", "generation", "managedFields", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	}
)

func (c *compilation) compileResources(resources []v1.Resource) {
	compiler := expr.NewCompiler(expr.Scope{
		Variables: func() map[string]*expr.Shape {
			return map[string]*expr.Shape{selfVariable: c.selfShape()}
		},
		Unavailable: map[string]string{resourcesVariable: "resources is available only in status, not in a template"},
		CostLimit:   c.program.Limits.ExpressionCost,
	})
	firstUse := map[string]int{}
	for i, source := range resources {
		resource := Resource{ID: source.ID}
		position := fmt.Sprintf("spec.resources[%d]", i)
		path := position
		switch first, isTaken := firstUse[source.ID]; {
		case !validID.MatchString(source.ID):
			c.refuse(position+".id", "%.80q is not usable in expressions; "+
				"use up to 63 letters, digits and underscores, and no digit first", source.ID)
		case slices.Contains(keywords, source.ID):
			c.refuse(position+".id", "%q is a CEL keyword; choose another ID", source.ID)
		case isTaken:
			c.refuse(position+".id", "%q is already the ID of spec.resources[%d]", source.ID, first)
		default:
			firstUse[source.ID] = i
			path = resource.Path()
		}
		c.compileTemplate(compiler, path+".template", &source.Template, &resource)
		c.program.Resources = append(c.program.Resources, &resource)
	}
}

func (c *compilation) compileTemplate(compiler *expr.Compiler, path string, raw *runtime.RawExtension, resource *Resource) {
	manifest, ok := decode(raw).(map[string]any)
	if !ok {
		c.refuse(path, "must be an object with apiVersion, kind and metadata.name")
		return
	}
	resource.GVK = c.readGVK(path, manifest)
	c.prepareMetadata(path+".metadata", manifest["metadata"])
	delete(manifest, "status")

	template, mistakes := compiler.Compile(path, manifest, resource.IsSecret())
	resource.Template = template
	c.mistakes = append(c.mistakes, mistakes...)
}

// decode returns a JSON value, or an error as a value of no JSON type. That error could quote a Secret.
func decode(raw *runtime.RawExtension) any {
	encoded, err := raw.MarshalJSON()
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(encoded, &value); err != nil {
		return err
	}
	return value
}

func (c *compilation) readGVK(path string, manifest map[string]any) schema.GroupVersionKind {
	apiVersion := c.readLiteral(path, manifest, "apiVersion")
	groupVersion, err := schema.ParseGroupVersion(apiVersion)
	if apiVersion != "" && (err != nil || groupVersion.Version == "") {
		c.refuse(path+".apiVersion", "%.80q is neither a version, such as v1, nor a group/version, such as apps/v1", apiVersion)
	}
	return groupVersion.WithKind(c.readLiteral(path, manifest, "kind"))
}

func (c *compilation) readLiteral(path string, manifest map[string]any, field string) string {
	text, _ := manifest[field].(string)
	switch {
	case text == "":
		c.refuse(path+"."+field, "is required, as a string")
	case !expr.IsLiteral(text):
		c.refuse(path+"."+field, "must be literal, not an expression")
		delete(manifest, field) // One mistake, one message.
		return ""
	}
	return text
}

func (c *compilation) prepareMetadata(path string, value any) {
	metadata, ok := value.(map[string]any)
	if !ok && value != nil {
		c.refuse(path, "must be an object with a name; its fields may be expressions")
		return
	}
	if metadata["generateName"] != nil {
		c.refuse(path+".generateName", "is not supported, since a child must be found again by its name; set metadata.name")
	} else if name, _ := metadata["name"].(string); name == "" {
		c.refuse(path+".name", "is required, as a string")
	}
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
}
