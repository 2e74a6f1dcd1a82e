// Package chart renders a module's templates. It is the only importer of Helm, of which it takes the engine and the
// loader: releases, repositories and Helm's own hooks play no part.
package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/addon/folder"
	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/manifest"
)

const (
	chartFile    = "Chart.yaml"
	templatesDir = "templates"
	subchartsDir = "charts"
)

var (
	lineEnd     = regexp.MustCompile(`\r\n?`)
	parsedFiles = []string{ignore.HelmIgnore, chartFile, "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}
)

func (b *Bundle) load(source manifest.Source) manifest.Problems {
	metadata, problems := b.metadata(source)
	if len(problems) > 0 || !b.has(templatesDir) && !b.has(subchartsDir) {
		return problems
	}
	files, problems := b.files(source)
	if len(problems) > 0 {
		return problems
	}
	loaded, err := loader.LoadFiles(append(files, &archive.BufferedFile{Name: chartFile, Data: metadata}))
	if err == nil {
		err = checkDependencies(loaded)
	}
	if err != nil {
		return b.mistake(chartFile, err)
	}
	if problems = b.prepare(loaded); len(problems) == 0 {
		b.helm = loaded
	}
	return problems
}

func (b *Bundle) path(name string) string { return filepath.Join(b.Path, name) }

// has is true for a link that leads nowhere: taking that for no templates would prune.
func (b *Bundle) has(name string) bool {
	_, err := os.Lstat(b.path(name))
	return b.Path != "" && !errors.Is(err, fs.ErrNotExist)
}

func (b *Bundle) mistake(name string, err error) manifest.Problems {
	return manifest.ProblemsOf(b.path(name), err)
}

// metadata returns Chart.yaml, with what Helm requires filled in.
func (b *Bundle) metadata(source manifest.Source) ([]byte, manifest.Problems) {
	fields := values.Tree{"apiVersion": helm.APIVersionV2, "name": b.Name, "version": "0.0.0"}
	if names := slices.DeleteFunc([]string{chartFile, "Chart.yml"}, func(name string) bool { return !b.has(name) }); len(names) > 0 {
		file, err := source.ReadFields(b.path(names[0]))
		if err != nil {
			return nil, b.mistake(names[0], err)
		}
		if version := file.Object.Object["version"]; version != nil {
			if b.Version, err = semver.NewVersion(fmt.Sprint(version)); err != nil {
				return nil, manifest.Problems{file.Errorf("version", "must be a version such as 1.2.3")}
			}
		}
		fields = values.Merge(fields, file.Object.Object)
	}
	text, err := yaml.Marshal(fields)
	if err != nil {
		return nil, b.mistake(chartFile, err)
	}
	return text, nil
}

// files leaves out hooks, which may be large programs, and what has been read as the module's own.
func (b *Bundle) files(source manifest.Source) (files []*archive.BufferedFile, problems manifest.Problems) {
	rules := ignore.Empty()
	if b.has(ignore.HelmIgnore) {
		text, err := b.read(source, ignore.HelmIgnore)
		if err == nil {
			rules, err = ignore.Parse(bytes.NewReader(text))
		}
		if err != nil {
			return nil, b.mistake(ignore.HelmIgnore, err)
		}
	}
	skip := func(name string, info fs.FileInfo) bool {
		return slices.Contains([]string{"hooks", "values.yaml", chartFile}, name) || isTemplate(name) && folder.IsLeftover(name) || rules.Ignore(name, info)
	}
	var unread manifest.Problems
	folder.Walk(b.Path, skip, func(name string, _ fs.FileInfo) {
		data, err := b.read(source, name)
		if err != nil {
			problems = append(problems, b.mistake(name, err)...)
		}
		files = append(files, &archive.BufferedFile{Name: name, Data: data})
	}, func(file string, err error) { unread = append(unread, manifest.ProblemsOf(file, err)...) })
	return files, append(problems, unread...)
}

// read decodes what Helm parses. Other files are for templates to take as they are.
func (b *Bundle) read(source manifest.Source, name string) ([]byte, error) {
	data, err := source.ReadBytes(b.path(name))
	if err != nil || !isTemplate(name) && !slices.Contains(parsedFiles, path.Base(name)) {
		return bytes.TrimPrefix(data, []byte("\ufeff")), err // As Helm does.
	}
	data, err = manifest.Text(b.path(name), data)
	// A checksum of a template's text must not depend on who has checked it out.
	return lineEnd.ReplaceAll(data, []byte("\n")), err
}

func isTemplate(name string) bool {
	return slices.Contains(strings.Split(path.Dir(name), "/"), templatesDir)
}

// checkDependencies refuses what only Helm's installer would act on.
func checkDependencies(chart *helm.Chart) error {
	for _, wanted := range chart.Metadata.Dependencies {
		if wanted.Condition != "" || wanted.Alias != "" || len(wanted.Tags)+len(wanted.ImportValues) > 0 {
			return fmt.Errorf("the dependency %s has a condition, an alias, tags or import-values, which are not supported", wanted.Name)
		}
		if !slices.ContainsFunc(chart.Dependencies(), func(present *helm.Chart) bool { return present.Name() == wanted.Name }) {
			return fmt.Errorf("the dependency %s is not in %s/", wanted.Name, subchartsDir)
		}
	}
	var err error
	for _, subchart := range chart.Dependencies() {
		err = cmp.Or(err, checkDependencies(subchart))
	}
	return err
}
