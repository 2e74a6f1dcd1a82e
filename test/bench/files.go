package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// published returns Config Connector's CRDs, one in each file of the archive.
func (t *trial) published() (definitions []*unstructured.Unstructured) {
	packed, err := os.Open(filepath.Join(t.data, "config-connector-crds.tar.gz"))
	t.must(err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	t.must(err)
	for files := tar.NewReader(unpacked); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return definitions
		}
		if t.must(err); filepath.Ext(header.Name) == ".yaml" {
			text, err := io.ReadAll(files)
			t.must(err)
			definitions = append(definitions, t.parse(string(text)))
		}
	}
}

func (t *trial) example(path string) *unstructured.Unstructured {
	text, err := os.ReadFile(filepath.Join("examples", path))
	t.must(err)
	return t.parse(string(text))
}
