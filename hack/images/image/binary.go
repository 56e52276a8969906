package image

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
)

var architectures = map[elf.Machine]string{
	elf.EM_X86_64:  "amd64",
	elf.EM_AARCH64: "arm64",
}

// staticArchitecture says what a program runs on. It refuses one that needs a
// loader, which in a container would fail with a puzzling "no such file".
func staticArchitecture(program []byte) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", fmt.Errorf("it is not a Linux program (build it with GOOS=linux): %w", err)
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			return "", errors.New("it is linked dynamically (build it with CGO_ENABLED=0)")
		}
	}
	architecture, ok := architectures[file.Machine]
	if !ok {
		return "", fmt.Errorf("it is for %s, and only amd64 and arm64 are supported", file.Machine)
	}
	return architecture, nil
}
