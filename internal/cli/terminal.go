package cli

import (
	"io"
	"os"
	"sync"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// terminal shows control characters and does not obey them, whichever command prints a game's
// output or a user's text.
type terminal struct {
	// raw is for a command that adds colour, and so must clean its text itself.
	raw io.Writer

	mu   sync.Mutex
	safe io.Writer
}

// guard leaves a file or a pipe as it is, so that they get the exact bytes.
func guard(file *os.File) io.Writer {
	if !term.IsTerminal(int(file.Fd())) {
		return file
	}
	returns := runes.Predicate(func(r rune) bool { return r == '\r' })
	return &terminal{raw: file, safe: transform.NewWriter(file, transform.Chain(runes.Remove(returns), runes.Map(visible)))}
}

func (t *terminal) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.safe.Write(text)
}

func visible(r rune) rune {
	const controlPictures = '\u2400'
	switch {
	case r == '\n', r == '\t':
		return r
	case r < ' ':
		return controlPictures + r
	case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
		return unicode.ReplacementChar
	default:
		return r
	}
}

// colour is a parameter of the terminal's SGR sequence.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// painter returns where to write, and a function that makes any text safe to write there on one
// line, in colour if that is wanted.
func painter(out io.Writer) (io.Writer, func(colour, string) string) {
	t, coloured := out.(*terminal)
	if coloured = coloured && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"; coloured {
		out = t.raw
	}
	return out, func(c colour, text string) string {
		text = runes.Map(visible).String(cell(text))
		if !coloured || c == plain {
			return text
		}
		return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
	}
}
