package integration

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crd-registrar/registrar/internal/testenv"
)

var allCRDs = flag.Bool("all-crds", false, "Register all of Config Connector's CRDs, and not just the samples' kinds.")

// archived returns the objects in the YAML files of an archive in the shared data.
func (w *world) archived(name string) (objects []*unstructured.Unstructured) {
	w.Helper()
	packed, err := os.ReadFile(testenv.SharedData(w, name))
	w.must(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	w.must(err)
	for files := tar.NewReader(unpacked); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return objects
		}
		w.must(err)
		for documents := utilyaml.NewYAMLToJSONDecoder(files); path.Ext(header.Name) == ".yaml"; {
			var object unstructured.Unstructured
			err := documents.Decode(&object.Object)
			if errors.Is(err, io.EOF) {
				break
			}
			w.must(err)
			if object.Object != nil {
				objects = append(objects, &object)
			}
		}
	}
}

func definedKind(crd *unstructured.Unstructured) schema.GroupKind {
	return schema.GroupKind{Group: fmt.Sprint(field(crd, "spec/group")), Kind: fmt.Sprint(field(crd, "spec/names/kind"))}
}

// published returns Config Connector's samples, and the CRDs of their kinds or, with -all-crds, all.
func (w *world) published() (definitions, samples []*unstructured.Unstructured) {
	w.Helper()
	samples = slices.DeleteFunc(w.archived("config-connector-samples.tar.gz"), func(o *unstructured.Unstructured) bool { return o.GetKind() == "Secret" })
	sampled := sets.Set[schema.GroupKind]{}
	for _, sample := range samples {
		sampled.Insert(sample.GroupVersionKind().GroupKind())
	}
	if len(samples) < 30 {
		w.Fatalf("only %d samples", len(samples))
	}
	unwanted := func(crd *unstructured.Unstructured) bool { return !*allCRDs && !sampled.Has(definedKind(crd)) }
	return slices.DeleteFunc(w.archived("config-connector-crds.tar.gz"), unwanted), samples
}

func (w *world) createSamples(definitions, samples []*unstructured.Unstructured) (objects []handle) {
	w.Helper()
	plurals := map[schema.GroupKind]string{}
	for _, crd := range definitions {
		plurals[definedKind(crd)] = fmt.Sprint(field(crd, "spec/names/plural"))
	}
	for i, sample := range samples {
		gvk := sample.GroupVersionKind()
		sample.SetNamespace(w.id)
		sample.SetName(fmt.Sprint("sample-", i)) // Several have the same name, or a placeholder in it.
		objects = append(objects, w.create(gvk.GroupVersion().WithResource(plurals[gvk.GroupKind()]), sample))
	}
	return objects
}

// awaitKinds waits until a manager runs so many kinds, and returns what that has cost it.
func (w *world) awaitKinds(p process, kinds int) string {
	w.Helper()
	var page string
	// Each scrape counts towards the figures, so there are few.
	w.poll("every kind to run", 500*time.Millisecond, func() (err error) {
		page, err = w.fetch(http.DefaultClient, "http://"+p.metrics+"/metrics")
		return errors.Join(err, differs(len(regexp.MustCompile(`(?m)^registrar_kind_running.* 1$`).FindAllString(page, -1)), kinds))
	})
	return strings.Join(regexp.MustCompile(`(?m)^(go_goroutines|process_resident_memory_bytes|process_cpu_seconds_total) .*`).FindAllString(page, -1), ", ")
}

func since(start time.Time) time.Duration { return time.Since(start).Round(100 * time.Millisecond) }

func TestConfigConnectorsCRDsRegister(t *testing.T) {
	w := parallel(t)
	definitions, samples := w.published()
	var names []string
	for _, crd := range definitions {
		labels := crd.GetLabels()
		labels[managedLabel], labels[worldLabel] = "true", w.id
		crd.SetLabels(labels)
		names = append(names, w.create(crds, crd).name)
	}
	objects := w.createSamples(definitions, samples)

	for _, round := range []string{"start", "restart"} {
		_, err := managerBinary()
		w.must(err)
		started := time.Now()
		p := w.execute()
		figures := w.awaitKinds(p, len(names))
		w.Logf("%s: %d kinds and %d objects in %s; %s", round, len(names), len(objects), since(started), figures)

		for _, name := range names {
			w.at(registrations, "", name).awaitReason("Running")
		}
		for _, object := range objects {
			marked := object.awaitReason("Unmanaged", "Blueprint")
			w.equal("observedGeneration and finalizers of "+marked.GetKind(), []any{field(marked, "status/observedGeneration"), marked.GetFinalizers()}, "[1 []]")
			object.awaitEvent("Unmanaged")
			w.equal("Events of "+marked.GetKind(), len(object.events()), 1)
		}
		w.must(p.Stop())
	}
}
