package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// epoch stands in for every timestamp, so that builds are reproducible.
var epoch = time.Unix(0, 0).UTC()

// newLayer makes the image's whole file system: the program, and a /tmp.
func newLayer(entrypoint string, program []byte) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range []*tar.Header{
		{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777},
		{Typeflag: tar.TypeDir, Name: "usr/", Mode: 0o755},
		{Typeflag: tar.TypeDir, Name: "usr/local/", Mode: 0o755},
		{Typeflag: tar.TypeDir, Name: "usr/local/bin/", Mode: 0o755},
		{Typeflag: tar.TypeReg, Name: strings.TrimPrefix(entrypoint, "/"), Mode: 0o755, Size: int64(len(program))},
	} {
		header.ModTime = epoch
		if err := w.WriteHeader(header); err != nil {
			return nil, fmt.Errorf("adding %s: %w", header.Name, err)
		}
	}
	if _, err := w.Write(program); err != nil {
		return nil, fmt.Errorf("adding the program: %w", err)
	}
	if err := w.Close(); err != nil {
		return nil, fmt.Errorf("ending the archive: %w", err)
	}

	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return nil, fmt.Errorf("compressing the archive: %w", err)
	}
	return layer, nil
}
