package folder

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/manifest"
)

const (
	configKind  = "ModuleConfig"
	maintenance = "NoResourceReconciliation"
)

var configAPIVersions = []string{"registrar.dev/v1", "deckhouse.io/v1alpha1"}

// configSpec is the spec of a ModuleConfig.
type configSpec struct {
	Enabled      *bool       `json:"enabled"`
	Version      int         `json:"version"`
	Settings     values.Tree `json:"settings"`
	Maintenance  string      `json:"maintenance"`
	Source       string      `json:"source"`
	UpdatePolicy string      `json:"updatePolicy"`
}

// Preview is what a module starts with, before any hook has run.
type Preview struct {
	Version  int         `json:"version"`
	Settings values.Tree `json:"settings"`
	Values   values.Tree `json:"values"`
}

// IsConfig reports whether a document is the module's ModuleConfig.
func (m *Module) IsConfig(document *manifest.Document) bool {
	return document.Object.GetKind() == configKind && document.Object.GetName() == m.Name
}

// Preview works out the settings and values under a ModuleConfig, which may be nil. After a mistake it is empty.
func (m *Module) Preview(ctx context.Context, config *manifest.Document) (Preview, manifest.Problems) {
	var spec configSpec
	var problems manifest.Problems
	blame := func(field, message string) manifest.Problem {
		return manifest.Problem{File: m.Path, Field: strings.TrimSuffix("settings."+field, "."), Message: message}
	}
	if config != nil {
		if spec, problems = m.readConfig(config); len(problems.Mistakes()) > 0 {
			return Preview{}, problems
		}
		blame = func(field, message string) manifest.Problem {
			return config.Errorf(strings.Replace(strings.TrimSuffix("spec.settings."+field, "."), ".[", "[", 1), "%s", message)
		}
	}
	settings, err := m.Values.Convert(ctx, spec.Version, spec.Settings)
	if err != nil {
		return Preview{}, append(problems, blame("", err.Error()))
	}

	_, err = values.NewStore(m.Values).State().WithSettings(ctx, m.Values.Version(), settings)
	invalid, _ := errors.AsType[values.InvalidError](err)
	for _, violation := range invalid {
		problem := blame(violation.Field, violation.Message)
		problem.Warning = spec.Enabled != nil && !*spec.Enabled // Bad settings must not keep a module from being turned off.
		problems = append(problems, problem)
	}
	if len(problems.Mistakes()) > 0 {
		return Preview{}, problems
	}
	return Preview{m.Values.Version(), settings, m.Values.Values(settings)}, problems
}

func (m *Module) readConfig(config *manifest.Document) (configSpec, manifest.Problems) {
	var fields struct {
		APIVersion string     `json:"apiVersion"`
		Kind       string     `json:"kind"`
		Metadata   any        `json:"metadata"`
		Spec       configSpec `json:"spec"`
		Status     any        `json:"status"`
	}
	problems := config.Decode(&fields).Strict()
	if len(problems) > 0 {
		return configSpec{}, problems
	}
	spec, latest := fields.Spec, m.Values.Version()
	refuse := func(wrong bool, path, format string, args ...any) {
		if wrong {
			problems = append(problems, config.Errorf(path, format, args...))
		}
	}
	refuse(!slices.Contains(configAPIVersions, fields.APIVersion), "apiVersion", "must be %s", strings.Join(configAPIVersions, " or "))
	refuse(spec.Maintenance != "" && spec.Maintenance != maintenance, "spec.maintenance", "must be %s, or absent", maintenance)
	refuse(spec.Source != "", "spec.source", "is not supported: modules come from a folder")
	refuse(spec.UpdatePolicy != "", "spec.updatePolicy", "is not supported: modules come from a folder")

	badVersion := m.Values.CheckVersion(spec.Version)
	if len(spec.Settings) == 0 && (spec.Settings == nil || badVersion != nil) {
		if spec.Version != 0 {
			problems = append(problems, config.Warnf("spec.version", "has no effect without spec.settings"))
		}
		return configSpec{Enabled: spec.Enabled}, problems
	}
	refuse(badVersion != nil, "spec.version", "%v", badVersion)
	if badVersion == nil && spec.Version < latest {
		problems = append(problems, config.Warnf("spec.version", "version %d is obsolete; the latest is %d", spec.Version, latest))
	}
	if len(spec.Settings) > 0 && !m.Values.Schemas.ChecksSettings() {
		problems = append(problems, config.Warnf("spec.settings", "are not checked, since the module has no openapi/config-values.yaml"))
	}
	return spec, problems
}
