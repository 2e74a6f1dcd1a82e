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

func TestConfigConnectorsCRDsRegister(t *testing.T) {
	w := parallel(t)
	samples := slices.DeleteFunc(w.archived("config-connector-samples.tar.gz"), func(o *unstructured.Unstructured) bool { return o.GetKind() == "Secret" })
	sampled := sets.Set[schema.GroupKind]{}
	for _, sample := range samples {
		sampled.Insert(sample.GroupVersionKind().GroupKind())
	}
	plurals := map[schema.GroupKind]string{}
	var names []string
	for _, crd := range w.archived("config-connector-crds.tar.gz") {
		kind := schema.GroupKind{Group: fmt.Sprint(field(crd, "spec/group")), Kind: fmt.Sprint(field(crd, "spec/names/kind"))}
		if *allCRDs || sampled.Has(kind) {
			labels := crd.GetLabels()
			labels[managedLabel], labels[worldLabel] = "true", w.id
			crd.SetLabels(labels)
			plurals[kind] = fmt.Sprint(field(crd, "spec/names/plural"))
			names = append(names, w.create(crds, crd).name)
		}
	}
	var objects []handle
	for i, sample := range samples {
		gvk := sample.GroupVersionKind()
		sample.SetNamespace(w.id)
		sample.SetName(fmt.Sprint("sample-", i)) // Several have the same name, or a placeholder in it.
		objects = append(objects, w.create(gvk.GroupVersion().WithResource(plurals[gvk.GroupKind()]), sample))
	}
	if len(objects) < 30 {
		w.Fatalf("only %d samples", len(objects))
	}

	for _, round := range []string{"start", "restart"} {
		_, err := managerBinary()
		w.must(err)
		started := time.Now()
		p := w.execute()
		var page string
		// Each scrape counts towards the figures, so there are few.
		w.poll("every kind to run", 500*time.Millisecond, func() (err error) {
			page, err = w.fetch(http.DefaultClient, "http://"+p.metrics+"/metrics")
			return errors.Join(err, differs(len(regexp.MustCompile(`(?m)^registrar_kind_running.* 1$`).FindAllString(page, -1)), len(names)))
		})
		figures := regexp.MustCompile(`(?m)^(go_goroutines|process_resident_memory_bytes|process_cpu_seconds_total) .*`).FindAllString(page, -1)
		w.Logf("%s: %d kinds and %d objects in %s; %s", round, len(names), len(objects), time.Since(started).Round(100*time.Millisecond), strings.Join(figures, ", "))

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
