package output

import (
	"fmt"
	"sync"
	"time"
)

const (
	// quietStart keeps short work silent.
	quietStart     = time.Second
	terminalPeriod = 100 * time.Millisecond
	logPeriod      = 5 * time.Second
	clearLine      = "\r\x1b[K"
)

// Progress counts long work: in place on a terminal, and with an occasional line elsewhere.
type Progress struct {
	printer *Printer
	what    string

	mu    sync.Mutex
	next  time.Time
	shown bool
}

// Progress starts counting. what is such as "Reading kinds".
func (p *Printer) Progress(what string) *Progress {
	return &Progress{printer: p, what: what, next: time.Now().Add(quietStart)}
}

// Update is safe for concurrent use.
func (p *Progress) Update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	switch {
	case now.Before(p.next):
	case p.printer.terminal:
		fmt.Fprintf(p.printer, "%s%s: %d/%d", clearLine, p.what, done, total)
		p.next, p.shown = now.Add(terminalPeriod), true
	default:
		p.printer.Linef(Plain, "%s: %d/%d", p.what, done, total)
		p.next = now.Add(logPeriod)
	}
}

// Done frees the terminal's line.
func (p *Progress) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(p.printer, clearLine)
	}
}
