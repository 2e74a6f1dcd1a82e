package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/install"
)

type schema = apiextensionsv1.JSONSchemaProps

func readCRDs(tree fs.FS) (map[string]apiextensionsv1.CustomResourceDefinition, error) {
	paths, _ := fs.Glob(tree, "config/crds/*.yaml") // The pattern is well-formed.
	if len(paths) == 0 {
		return nil, errors.New("config/crds has no CRD")
	}
	crds := map[string]apiextensionsv1.CustomResourceDefinition{}
	for _, path := range paths {
		var crd apiextensionsv1.CustomResourceDefinition
		text, err := fs.ReadFile(tree, path)
		if err == nil {
			err = yaml.Unmarshal(text, &crd)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		crds[crd.Name] = crd
	}
	return crds, nil
}

func crdBreaks(before, after fs.FS) (breaks []string, err error) {
	old, oldErr := readCRDs(before)
	now, nowErr := readCRDs(after)
	if err := errors.Join(oldErr, nowErr); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		was, is := old[name].Spec, now[name].Spec
		if was.Names.Kind != is.Names.Kind || was.Scope != is.Scope || !within(was.Names.ShortNames, is.Names.ShortNames) || !within(was.Names.Categories, is.Names.Categories) {
			breaks = append(breaks, "- "+name+": is gone, or has other names or another scope")
			continue
		}
		for _, version := range was.Versions {
			path := name + "/" + version.Name
			i := slices.IndexFunc(is.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
				return v.Name == version.Name && v.Served
			})
			if i < 0 || !reflect.DeepEqual(version.Subresources, is.Versions[i].Subresources) {
				breaks = append(breaks, "- "+path+": is not served, or has other subresources")
				continue
			}
			breaks = append(breaks, schemaBreaks(path, *version.Schema.OpenAPIV3Schema, *is.Versions[i].Schema.OpenAPIV3Schema)...)
		}
	}
	return breaks, nil
}

// revisionBreaks finds the changed CRDs that the earlier release would overwrite with its own after a rollback.
func revisionBreaks(before, after fs.FS) (breaks []string, err error) {
	old, oldErr := readCRDs(before)
	now, nowErr := readCRDs(after)
	for _, name := range slices.Sorted(maps.Keys(old)) {
		was := old[name]
		if is, has := now[name]; has && !reflect.DeepEqual(was.Spec, is.Spec) && install.Revision(&is) <= install.Revision(&was) {
			breaks = append(breaks, "- "+name+": has changed, so raise its "+install.RevisionAnnotation)
		}
	}
	return breaks, errors.Join(oldErr, nowErr)
}

// schemaBreaks takes every change for a break, except those that are known only to allow more.
func schemaBreaks(path string, was, is schema) (breaks []string) {
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if field, has := is.Properties[name]; has {
			breaks = append(breaks, schemaBreaks(path+"."+name, was.Properties[name], field)...)
		} else {
			breaks = append(breaks, "- "+path+"."+name+": is gone")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(is.Properties)) {
		if _, had := was.Properties[name]; had {
			continue
		}
		if is.Properties[name].Default != nil {
			breaks = append(breaks, "- "+path+"."+name+": is new with a default, which changes stored objects")
		}
		if ptr.Deref(was.XPreserveUnknownFields, false) {
			breaks = append(breaks, "- "+path+"."+name+": is new where any value was allowed")
		}
	}
	if was.Items != nil && is.Items != nil {
		breaks = append(breaks, schemaBreaks(path+"[]", *was.Items.Schema, *is.Items.Schema)...)
		is.Items = was.Items
	}
	if a, b := was.AdditionalProperties, is.AdditionalProperties; a != nil && b != nil && a.Schema != nil && b.Schema != nil {
		breaks = append(breaks, schemaBreaks(path+".*", *a.Schema, *b.Schema)...)
		is.AdditionalProperties = a
	}
	old, now := reflect.ValueOf(was), reflect.ValueOf(withoutLoosening(was, is))
	for i := range old.NumField() {
		if !reflect.DeepEqual(old.Field(i).Interface(), now.Field(i).Interface()) {
			keyword, _, _ := strings.Cut(old.Type().Field(i).Tag.Get("json"), ",")
			breaks = append(breaks, "- "+path+": has changed its "+keyword)
		}
	}
	return breaks
}

func withoutLoosening(was, is schema) schema {
	is.Description, is.Properties = was.Description, was.Properties
	restore(&is.Required, was.Required, within(is.Required, was.Required))
	restore(&is.Enum, was.Enum, is.Enum == nil || was.Enum != nil && within(was.Enum, is.Enum))
	restore(&is.Pattern, was.Pattern, is.Pattern == "")
	restore(&is.XValidations, was.XValidations, within(rulesOf(is), rulesOf(was)))
	restore(&is.MaxLength, was.MaxLength, isWider(was.MaxLength, is.MaxLength, 1))
	restore(&is.MaxItems, was.MaxItems, isWider(was.MaxItems, is.MaxItems, 1))
	restore(&is.MaxProperties, was.MaxProperties, isWider(was.MaxProperties, is.MaxProperties, 1))
	restore(&is.Maximum, was.Maximum, isWider(was.Maximum, is.Maximum, 1))
	restore(&is.MinLength, was.MinLength, isWider(was.MinLength, is.MinLength, -1))
	restore(&is.MinItems, was.MinItems, isWider(was.MinItems, is.MinItems, -1))
	restore(&is.MinProperties, was.MinProperties, isWider(was.MinProperties, is.MinProperties, -1))
	restore(&is.Minimum, was.Minimum, isWider(was.Minimum, is.Minimum, -1))
	return is
}

func restore[T any](keyword *T, old T, harmless bool) {
	if harmless {
		*keyword = old
	}
}

func isWider[T int64 | float64](was, is *T, outwards T) bool {
	return is == nil || was != nil && (*is-*was)*outwards >= 0
}

func rulesOf(s schema) (rules []string) {
	for _, validation := range s.XValidations {
		rules = append(rules, fmt.Sprint(ptr.Deref(validation.OptionalOldSelf, false), validation.Rule))
	}
	return rules
}

func within[T any](some, all []T) bool {
	return !slices.ContainsFunc(some, func(one T) bool {
		return !slices.ContainsFunc(all, func(other T) bool { return reflect.DeepEqual(one, other) })
	})
}
