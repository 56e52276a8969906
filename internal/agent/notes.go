package agent

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
)

// recall reads what an earlier agent in this Pod had noted.
func recall(file string) *said {
	s := &said{file: file}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, s)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Printf("recalling the game's conditions: %v", err)
	}
	return s
}

// note needs s.mu.
func (s *said) note() {
	if s.file == "" {
		return
	}
	text, err := json.Marshal(s)
	if err == nil {
		err = os.WriteFile(s.file+".new", text, 0o600)
	}
	if err == nil {
		err = os.Rename(s.file+".new", s.file)
	}
	if err != nil {
		log.Printf("noting the game's conditions: %v", err)
	}
}
