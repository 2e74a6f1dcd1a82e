package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	registrarv1 "github.com/crd-registrar/registrar/api/v1"
)

// example holds the objects of examples/webapp.
type example struct {
	crd       apiextensionsv1.CustomResourceDefinition
	blueprint registrarv1.Blueprint
	webApp    unstructured.Unstructured
}

func readExample(dir string) (*example, error) {
	var e example
	return &e, errors.Join(
		readYAML(filepath.Join(dir, "crd.yaml"), &e.crd),
		readYAML(filepath.Join(dir, "blueprint.yaml"), &e.blueprint),
		readYAML(filepath.Join(dir, "object.yaml"), &e.webApp),
	)
}

func readYAML(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.UnmarshalStrict(content, into); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}
