// Command images packs Carrier's binaries into container images, with no daemon.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/carrier-gs/carrier/hack/images/image"
)

func main() {
	version := flag.String("version", "dev", "the images' tag")
	from := flag.String("from", "bin", "the directory that holds the static Linux binaries")
	to := flag.String("to", "dist", "the directory to write the tar files to")
	flag.Parse()

	for _, name := range []string{"carrier", "carrier-agent", "carrier-demo"} {
		spec := image.Spec{Tag: name + ":" + *version, Binary: filepath.Join(*from, name)}
		file := filepath.Join(*to, name+".tar")
		if err := image.Write(file, spec); err != nil {
			fmt.Fprintln(os.Stderr, "images:", err)
			os.Exit(1)
		}
		fmt.Println(file, "holds", spec.Tag)
	}
}
