package rest

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// credentials are read anew for each pass, so a rotation needs no watch on Secrets and no restart.
type credentials struct {
	header http.Header
	// client is nil without oauth2.
	client *clientcredentials.Config
	// account stands for the secret ones, which an API's rate limit goes by.
	account string
	read    map[v1.SecretReference]*apply.Live
}

func (p *pass) authenticate(ctx context.Context) (err error) {
	if p.credentials != nil {
		return nil
	}
	c := &credentials{header: http.Header{}, read: map[v1.SecretReference]*apply.Live{}}
	hide := func(value string) {
		// A server that quotes a credential leaves out the scheme before it.
		_, token, _ := strings.Cut(value, " ")
		p.api.Hide([]any{value, token})
		c.account += value + "\n"
	}
	for _, header := range p.http.Headers {
		var value string
		hidden := true
		if header.Secret != nil {
			value, err = p.credential(ctx, c, header.Secret.SecretReference, header.Secret.Key)
		} else {
			value, hidden, err = p.api.Header(ctx, header, nil)
		}
		if err != nil {
			return err
		}
		if hidden {
			hide(value)
		}
		if value != "" {
			c.header.Set(header.Name, value)
		}
	}
	if basic := p.http.Source.BasicAuth; basic != nil {
		user, password, err := p.pair(ctx, c, basic.SecretRef, "username", "password")
		if err != nil {
			return err
		}
		c.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
		hide(c.header.Get("Authorization"))
	}
	if grant := p.http.Source.OAuth2; grant != nil {
		c.client = &clientcredentials.Config{TokenURL: grant.TokenURL, Scopes: grant.Scopes}
		if c.client.ClientID, c.client.ClientSecret, err = p.pair(ctx, c, grant.SecretRef, "clientID", "clientSecret"); err != nil {
			return err
		}
		hide(c.client.ClientID + ":" + c.client.ClientSecret)
	}
	p.credentials = c
	return nil
}

func (p *pass) pair(ctx context.Context, c *credentials, ref v1.SecretReference, nameKey, secretKey string) (name, secret string, err error) {
	if name, err = p.credential(ctx, c, ref, nameKey); err == nil {
		secret, err = p.credential(ctx, c, ref, secretKey)
	}
	p.api.Hide(secret)
	return name, secret, err
}

// credential drops the byte order mark and the line break that a file or echo puts around a value.
func (p *pass) credential(ctx context.Context, c *credentials, ref v1.SecretReference, key string) (string, error) {
	name := apply.Ref{GroupKind: secretKind.GroupKind(), Namespace: ref.Namespace, Name: ref.Name}
	if c.read[ref] == nil {
		live, err := p.shared.Client.Get(ctx, secretMapping, name)
		if err != nil {
			return "", err
		}
		if c.read[ref] = live; live == nil {
			return "", p.lacking(k8s.ReasonDependencyNotFound, "%s, which holds the API's credentials, does not exist", name)
		}
	}
	encoded, found, _ := unstructured.NestedString(c.read[ref].Object, "data", key)
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	value := strings.Trim(string(decoded), "\ufeff\r\n")
	switch {
	case !found:
		return "", p.lacking(k8s.ReasonDependencyNotReady, "%s has no key %q", name, key)
	case !httpguts.ValidHeaderFieldValue(value):
		return "", fmt.Errorf("the key %q of %s holds a line break or another control character; save it as one line of UTF-8", key, name)
	}
	return value, nil
}

// tokens keeps one revision's OAuth2 token until it expires, is refused, or its client changes.
type tokens struct {
	turn   *semaphore.Weighted
	client *clientcredentials.Config // It remembers how the endpoint likes its credentials.
	token  *oauth2.Token
}

func newTokens() *tokens { return &tokens{turn: semaphore.NewWeighted(1)} }

// token returns one other than refused.
func (p *pass) token(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, p.program.Limits.HTTPTimeout)
	defer cancel()
	t, client := p.tokens, p.credentials.client
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("get a token from %s: %w", client.TokenURL, err)
	}
	defer t.turn.Release(1)
	if t.client == nil || t.client.ClientID != client.ClientID || t.client.ClientSecret != client.ClientSecret {
		t.client, t.token = client, nil
	}
	if !t.token.Valid() || t.token == refused {
		var err error
		caller := &http.Client{Transport: p.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		t.token, err = t.client.Token(context.WithValue(ctx, oauth2.HTTPClient, caller))
		if refusal, is := errors.AsType[*oauth2.RetrieveError](err); is {
			return nil, fmt.Errorf("get a token from %s: %s%s", client.TokenURL, statusText(refusal.Response.StatusCode), p.excerpt(refusal.Body, true))
		} else if err != nil {
			return nil, fmt.Errorf("get a token from %s: %w", client.TokenURL, err)
		}
	}
	p.api.Hide(t.token.AccessToken)
	return t.token, nil
}
