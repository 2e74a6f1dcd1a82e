package gitea_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
)

// moment says how far a call has come when its caller dies.
type moment string

const (
	before moment = "before" // Gitea never gets the request.
	during moment = "during" // Gitea gets it when the trap is released.
	after  moment = "after"  // Gitea has acted, and the reply is lost.
)

// trap holds one call, whose caller never gets a reply.
type trap struct {
	moment moment
	skip   int    // Calls to let through first.
	call   string // Set once sprung is closed.

	sprung, released, finished chan struct{}
}

// release ends the call, and waits until Gitea has done whatever it will do.
func (t *trap) release() {
	close(t.released)
	<-t.finished
}

// proxy records the calls to Gitea, as "METHOD /path?query", and can hold or fail them.
type proxy struct {
	url     string
	forward http.Handler
	ctx     context.Context

	mu     sync.Mutex
	calls  []string
	armed  *trap
	outage http.HandlerFunc
}

func newProxy(t *testing.T, gitea string) *proxy {
	target, err := url.Parse(gitea)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	p := &proxy{ctx: t.Context(), forward: &httputil.ReverseProxy{
		Transport: transport,
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
	}}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	// A held request must outlive its caller.
	r = r.WithContext(p.ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))

	trap, outage := p.admit(r.Method + " " + strings.TrimPrefix(r.RequestURI, apiPath))
	switch {
	case trap != nil:
		p.hold(trap, r)
		panic(http.ErrAbortHandler)
	case outage != nil:
		outage(w, r)
	default:
		reply := p.deliver(r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}
}

func (p *proxy) deliver(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	p.forward.ServeHTTP(reply, r)
	return reply
}

func (p *proxy) admit(call string) (*trap, http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, call)
	t := p.armed
	if t == nil {
		return nil, p.outage
	}
	if t.skip--; t.skip >= 0 {
		return nil, p.outage
	}
	t.call, p.armed = call, nil
	return t, nil
}

func (p *proxy) hold(t *trap, r *http.Request) {
	defer close(t.finished)
	if t.moment == after {
		p.deliver(r)
	}
	close(t.sprung)
	select {
	case <-t.released:
		if t.moment == during {
			p.deliver(r)
		}
	case <-p.ctx.Done():
	}
}

// arm sets a trap for the call that follows the next skip calls.
func (p *proxy) arm(skip int, m moment) *trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.armed = &trap{moment: m, skip: skip, sprung: make(chan struct{}), released: make(chan struct{}), finished: make(chan struct{})}
	return p.armed
}

// fail answers every call in Gitea's place. Nil ends the outage.
func (p *proxy) fail(outage http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outage = outage
}

// reset forgets what an earlier test has left.
func (p *proxy) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls, p.armed, p.outage = nil, nil, nil
}

// record returns a function that gives the calls from now on.
func (p *proxy) record() func() []string {
	start := len(p.all())
	return func() []string { return p.all()[start:] }
}

func (p *proxy) all() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func isWrite(call string) bool { return !strings.HasPrefix(call, "GET ") }

func writes(calls []string) []string {
	return slices.DeleteFunc(calls, func(call string) bool { return !isWrite(call) })
}
