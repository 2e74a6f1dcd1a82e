package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"sigs.k8s.io/yaml"
)

const (
	envtestVersion = "1.34.1"
	envtestArchive = "envtest-v" + envtestVersion + "-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz"

	// The index is small, so a long wait for it means a network that drops packets.
	indexTimeout   = 15 * time.Second
	archiveTimeout = 10 * time.Minute
)

// envtestIndex lists archives by version, then by file name.
type envtestIndex struct {
	Releases map[string]map[string]indexEntry `json:"releases"`
}

type indexEntry struct {
	SHA512 string `json:"hash"`
	URL    string `json:"selfLink"`
}

// envtestSource downloads envtest's release. The library's own downloader runs only as part of starting a server,
// and can neither time out nor be cancelled.
func envtestSource(indexURL string) source {
	return source{name: "envtest", version: envtestVersion, install: func(ctx context.Context, bin, _ string) error {
		entry, err := lookUpArchive(ctx, indexURL)
		if err != nil {
			return err
		}
		archive, err := download(ctx, entry.URL, archiveTimeout)
		if err != nil {
			return err
		}
		if sum := sha512.Sum512(archive); hex.EncodeToString(sum[:]) != entry.SHA512 {
			return fmt.Errorf("%s does not have the checksum that the index gives", entry.URL)
		}
		if err := unpack(archive, bin); err != nil {
			return fmt.Errorf("unpack %s: %w", envtestArchive, err)
		}
		return nil
	}}
}

func lookUpArchive(ctx context.Context, indexURL string) (indexEntry, error) {
	body, err := download(ctx, indexURL, indexTimeout)
	if err != nil {
		return indexEntry{}, err
	}
	var index envtestIndex
	if err := yaml.Unmarshal(body, &index); err != nil {
		return indexEntry{}, fmt.Errorf("read %s: %w", indexURL, err)
	}
	entry, ok := index.Releases["v"+envtestVersion][envtestArchive]
	if !ok {
		return indexEntry{}, fmt.Errorf("%s does not list %s", indexURL, envtestArchive)
	}
	return entry, nil
}

func download(ctx context.Context, url string, timeout time.Duration) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: timeout}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", url, err)
	}
	return body, nil
}

func unpack(archive []byte, bin string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name := path.Base(header.Name)
		if header.Typeflag != tar.TypeReg || !slices.Contains([]string{etcd, apiServer, kubectl}, name) {
			continue
		}
		if err := writeExecutable(filepath.Join(bin, name), files); err != nil {
			return err
		}
	}
}

func writeExecutable(name string, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
