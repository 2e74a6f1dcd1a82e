package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/crd-registrar/registrar/internal/render"
)

const (
	maxRedirects = 10
	// maxPause keeps a server's mistake from stopping its objects for good.
	maxPause = time.Hour
)

// unsentError says that a call has certainly not reached the server.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// prepare fails if no call can be made now.
func (p *pass) prepare(ctx context.Context) error {
	if err := p.authenticate(ctx); err != nil {
		return err
	}
	for _, key := range []any{p.credentials.account, p.req.Object.GetUID()} {
		if pause, paused := p.host.pauses.Get(key); paused {
			return fmt.Errorf("%s has answered %s", origin(p.http.BaseURL), pause)
		}
	}
	return nil
}

func (p *pass) get(ctx context.Context, target string) (*reply, error) {
	r, err := p.send(ctx, render.Call{Method: http.MethodGet, URL: target})
	if err == nil && !r.succeeded() {
		p.missed = append(p.missed, target)
	}
	return r, err
}

// send returns whatever the server answers. An error means that no status code has arrived.
func (p *pass) send(ctx context.Context, c render.Call) (*reply, error) {
	// Stored URLs pass here too, and credentials go to one host only.
	if _, err := render.Link(p.http.BaseURL, nil, c.URL); err != nil {
		return nil, unsentError{fmt.Errorf("%s: %w", c, err)}
	}
	if err := p.prepare(ctx); err != nil {
		return nil, unsentError{err}
	}
	if p.credentials.client == nil {
		return p.exchange(ctx, c, nil)
	}
	var token *oauth2.Token
	for attempt := 0; ; attempt++ {
		var err error
		if token, err = p.token(ctx, token); err != nil {
			return nil, unsentError{err}
		}
		// A token can be revoked before it expires.
		if r, err := p.exchange(ctx, c, token); err != nil || r.StatusCode != http.StatusUnauthorized || attempt > 0 {
			return r, err
		}
	}
}

func (p *pass) exchange(ctx context.Context, c render.Call, token *oauth2.Token) (*reply, error) {
	limits := p.program.Limits
	ctx, cancel := context.WithTimeoutCause(ctx, limits.HTTPTimeout, fmt.Errorf("it took longer than the limit of %s (--http-timeout)", limits.HTTPTimeout))
	defer cancel()
	var connected atomic.Bool
	request, err := p.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), c)
	if err != nil {
		return nil, unsentError{fmt.Errorf("%s: %w", c, err)}
	}
	if token != nil {
		token.SetAuthHeader(request)
	}
	p.calls++
	r := &reply{call: c, pass: p}
	response, err := (&http.Client{Transport: p.transport, CheckRedirect: r.checkRedirect}).Do(request)
	if err != nil {
		if wrapped, is := errors.AsType[*url.Error](err); is {
			err = wrapped.Err
		}
		if err = fmt.Errorf("%s: %w", c, err); !connected.Load() {
			return nil, unsentError{err}
		}
		return nil, err
	}
	defer response.Body.Close()
	r.URL, r.StatusCode, r.Header = response.Request.URL, response.StatusCode, response.Header
	r.readBody(response.Body, limits.ResponseBytes)
	p.notePause(r)
	return r, nil
}

func (p *pass) request(ctx context.Context, c render.Call) (*http.Request, error) {
	var body io.Reader
	if c.Body != nil {
		body = bytes.NewReader([]byte(encode(c.Body)))
	}
	request, err := http.NewRequestWithContext(ctx, c.Method, c.URL, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "registrar")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, values := range p.credentials.header {
		request.Header[name] = values
	}
	for name, value := range c.Headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// checkRedirect follows none for a write, which Go's client would turn into a GET that reports success.
func (r *reply) checkRedirect(next *http.Request, via []*http.Request) error {
	if r.call.Method != http.MethodGet || len(via) > maxRedirects || !render.SameHost(via[0].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	code := next.Response.StatusCode
	if r.detoured = r.detoured || code != http.StatusMovedPermanently && code != http.StatusPermanentRedirect; !r.detoured {
		r.movedTo, _ = render.Link(r.call.URL, nil, next.URL.String())
	}
	return nil
}

// notePause holds back all who share the credentials after a 429, and after another failure the object alone.
func (p *pass) notePause(r *reply) {
	wait := retryAfter(r.Header)
	if wait <= 0 || r.StatusCode < http.StatusBadRequest {
		return
	}
	var key any = p.req.Object.GetUID()
	if r.StatusCode == http.StatusTooManyRequests {
		key = p.credentials.account
	}
	until := time.Now().Add(wait).UTC().Format(time.RFC3339)
	p.host.pauses.Set(key, statusText(r.StatusCode)+", and asked for no call before "+until, wait)
}

func retryAfter(header http.Header) time.Duration {
	text := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxPause)
	}
	if until, err := http.ParseTime(text); err == nil {
		return min(time.Until(until), maxPause)
	}
	return 0
}
