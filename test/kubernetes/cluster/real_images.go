//go:build linux

package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/carrier-gs/carrier/hack/images/image"
)

// LoadImage gives the node the image in a tar file, whose path is absolute or
// relative to the module's root. A Pod cannot pull, so the tag "latest" also
// needs an imagePullPolicy.
func (r *Real) LoadImage(ctx context.Context, file string) error {
	_, err := output(r.command(ctx, r.tools.debian("bin/ctr"),
		"--address="+containerdSocket, "--namespace=k8s.io", "images", "import", file))
	return err
}

// LoadBinary packs a static binary into an image and loads it.
func (r *Real) LoadBinary(ctx context.Context, spec image.Spec) error {
	scratch, err := os.MkdirTemp(string(r.dir), "image-")
	if err != nil {
		return fmt.Errorf("making a directory for image %s: %w", spec.Tag, err)
	}
	if !filepath.IsAbs(spec.Binary) {
		spec.Binary = filepath.Join(r.Root, spec.Binary)
	}
	file := filepath.Join(scratch, "image.tar")
	if err := image.Write(file, spec); err != nil {
		return fmt.Errorf("packing a binary: %w", err)
	}
	return r.LoadImage(ctx, file)
}

// BuildImage compiles a main package, such as "./test/game", and loads it as
// an image. There is no network, so its modules must be downloaded already.
func (r *Real) BuildImage(ctx context.Context, tag, mainPackage string) error {
	scratch, err := os.MkdirTemp(string(r.dir), "binary-")
	if err != nil {
		return fmt.Errorf("making a directory to build %s in: %w", mainPackage, err)
	}
	binary := filepath.Join(scratch, filepath.Base(mainPackage))
	build := r.command(ctx, "go", "build", "-buildvcs=false", "-o", binary, mainPackage)
	build.Env = append(build.Env, "CGO_ENABLED=0", "GOPROXY=off")
	if _, err := output(build); err != nil {
		return err
	}
	return r.LoadBinary(ctx, image.Spec{Tag: tag, Binary: binary})
}
