// Package output prints tables, objects, problems, diffs and progress.
package output

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/crd-registrar/registrar/internal/manifest"
)

// Style is an ANSI text attribute.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Printer writes to one stream, and is safe for concurrent use.
type Printer struct {
	terminal, colour bool

	mu     sync.Mutex
	writer io.Writer
	err    error
}

// NewPrinter returns a printer that uses colour only on a terminal, and never with NO_COLOR.
func NewPrinter(writer io.Writer) *Printer {
	file, isFile := writer.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Printer{writer: writer, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// Write passes text on as it is.
func (p *Printer) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.writer.Write(text)
	if p.err == nil {
		p.err = err
	}
	return n, err
}

// Err is the first failure to write, such as a full disk.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Linef prints a line.
func (p *Printer) Linef(style Style, format string, args ...any) {
	fmt.Fprintln(p, p.paint(style, fmt.Sprintf(format, args...)))
}

// Errorf prints a failure that belongs to no file.
func (p *Printer) Errorf(format string, args ...any) {
	fmt.Fprintln(p, p.paint(Red, "error:"), p.paint(Plain, fmt.Sprintf(format, args...)))
}

// Warnf is Errorf for what does not fail the command.
func (p *Printer) Warnf(format string, args ...any) {
	fmt.Fprintln(p, p.paint(Yellow, "warning:"), p.paint(Plain, fmt.Sprintf(format, args...)))
}

// paint escapes first, since messages from a cluster are other people's text.
func (p *Printer) paint(style Style, text string) string {
	text = printers.EscapeTerminal(text)
	if !p.colour || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Problems prints as compilers do, which editors and CI systems can read.
func (p *Printer) Problems(problems manifest.Problems) {
	for _, problem := range problems.Sorted() {
		severity := p.paint(Red, "error:")
		if problem.Warning {
			severity = p.paint(Yellow, "warning:")
		}
		fmt.Fprintln(p, p.paint(Bold, problem.Place()+":"), severity, p.paint(Plain, problem.Text()))
	}
}

// Row is one line of a table.
type Row struct {
	Style Style
	Cells []string
}

// Table prints aligned columns as kubectl does.
func (p *Printer) Table(headings []string, rows []Row) {
	rows = append([]Row{{Cells: headings}}, rows...)
	var aligned bytes.Buffer
	columns := printers.GetNewTabWriter(&aligned)
	flatten := strings.NewReplacer("\t", " ", "\n", " ", "\f", " ", "\v", " ")
	for _, row := range rows {
		for _, cell := range row.Cells {
			fmt.Fprint(columns, flatten.Replace(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // A buffer takes everything.
	// Colour comes last, or its codes would count towards the widths.
	for i, line := range strings.Split(strings.TrimSuffix(aligned.String(), "\n"), "\n") {
		p.Linef(rows[i].Style, "%s", strings.TrimRight(line, " "))
	}
}

// Count gives "1 kind" and "2 kinds".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
