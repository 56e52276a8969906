package supervisor

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	logMegabytes = 10
	oldLogs      = 2
	tailBytes    = 200
)

// output copies a game's output to a rotated log.
type output struct {
	log  *lumberjack.Logger
	tail []byte
	done chan struct{}
}

// captureOutput returns the file that the game writes to. It is a named pipe that the game holds
// open for reading too: so the death of a supervisor sends the game no SIGPIPE, and the next
// supervisor picks up where that one left off.
func captureOutput(dir, logFile string) (gameEnd *os.File, out *output, err error) {
	name := filepath.Join(dir, "output")
	if err := syscall.Mkfifo(name, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, nil, err
	}
	if gameEnd, err = os.OpenFile(name, os.O_RDWR, 0); err != nil {
		return nil, nil, err
	}
	pipe, err := os.Open(name)
	if err != nil {
		return nil, nil, errors.Join(err, gameEnd.Close())
	}
	out = &output{log: &lumberjack.Logger{Filename: logFile, MaxSize: logMegabytes, MaxBackups: oldLogs}, done: make(chan struct{})}
	go func() {
		defer close(out.done)
		_, _ = io.Copy(out, pipe) // It ends when the game has.
	}()
	return gameEnd, out, nil
}

// Write never fails. With a full disk it is better to lose lines than to block the game.
func (o *output) Write(text []byte) (int, error) {
	_, _ = o.log.Write(text)
	o.tail = append(o.tail, text[max(0, len(text)-tailBytes):]...)
	o.tail = o.tail[:copy(o.tail, o.tail[max(0, len(o.tail)-tailBytes):])]
	return len(text), nil
}

// finish waits for the rest of the output, and returns its last line.
func (o *output) finish() string {
	select {
	case <-o.done:
	case <-time.After(2 * time.Second):
		return "" // Some process has left the game's group and kept the pipe.
	}
	tail := bytes.TrimSpace(o.tail)
	return string(tail[bytes.LastIndexByte(tail, '\n')+1:])
}
