package integration

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// demand has the API refuse, and quote, any Authorization but the one that valid holds.
func (a *restAPI) demand(valid *atomic.Value) {
	a.setFault(func(rw http.ResponseWriter, r *http.Request) bool {
		given := r.Header.Get("Authorization")
		if given == valid.Load() {
			return false
		}
		_, token, _ := strings.Cut(given, " ")
		answer(rw, http.StatusUnauthorized, fields{"message": "unknown credentials " + token})
		return true
	})
}

func TestCredentialsAreRotatedWithoutARestartAndNeverShown(t *testing.T) {
	for name, test := range map[string]struct{ http, first, second, firstHeader, secondHeader string }{
		"a header": {
			"headers: [{name: authorization, secretKeyRef: {namespace: WORLD, name: login, key: header}}]",
			`{header: "token hidden-1\n"}`, `{header: "\ufefftoken hidden-2\r\n"}`, "token hidden-1", "token hidden-2",
		},
		"basicAuth": {
			"basicAuth: {secretRef: {namespace: WORLD, name: login}}",
			"{username: u, password: hidden-1}", "{password: hidden-2}", "Basic dTpoaWRkZW4tMQ==", "Basic dTpoaWRkZW4tMg==",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			a, k, o := w.things(restless, "http: {"+test.http+"}")
			var valid atomic.Value
			valid.Store(test.firstHeader)
			a.demand(&valid)
			h := k.create("a", "spec: {color: red}")
			h.awaitReason("DependencyNotFound", "login")
			login := w.secret("login", test.first)
			h.awaitReady()

			valid.Store(test.secondHeader)
			h.awaitReason("UpdateFailed", "401 Unauthorized", "unknown credentials ***")
			login.patch("stringData: " + test.second)
			h.awaitReady()
			_, token, _ := strings.Cut(test.firstHeader, " ")
			w.equal("a credential in Events or logs", strings.Contains(fmt.Sprint(h.events(), o.log()), token), false)
		})
	}
}

func TestAHeaderFromAnObjectStaysOneHeader(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, `http: {create: {headers: [{name: Idempotency-Key, value: "${self.metadata.uid}"}]}, headers: [{name: X-Note, value: "${self.spec.?note}"}]}`)
	var key atomic.Value
	a.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if given := r.Header.Get("Idempotency-Key"); given != "" {
			key.Store(r.Method + " " + given)
		}
		return false
	})
	k.create("bad", `spec: {color: red, note: "a\r\nX-Admin: true"}`).awaitReason("UpdateFailed", "headers[0].value", "line break")
	w.equal("calls", a.sent(""), []string{})
	uid := k.ready("good").get().GetUID()
	w.equal("the key", key.Load(), "POST "+uid)
}

func TestAnOAuth2TokenIsSharedAndReplacedWhenRefused(t *testing.T) {
	w := parallel(t)
	issuer := w.restAPI()
	var valid atomic.Value
	valid.Store("")
	issuer.on("", func(rw http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		if id != "client" || secret != "hidden-right" || r.FormValue("scope") != "read write" {
			answer(rw, http.StatusUnauthorized, fields{"error": "invalid_client", "given": secret + r.FormValue("client_secret")})
			return
		}
		token := fmt.Sprint("token-", len(issuer.sent("")))
		valid.Store("Bearer " + token)
		answer(rw, http.StatusOK, fields{"access_token": token, "token_type": "bearer", "expires_in": 3600})
	})
	a, k, _ := w.things(restless, "http: {oauth2: {tokenURL: "+issuer.URL+"/token, scopes: [read, write], secretRef: {namespace: WORLD, name: login}}}")
	a.demand(&valid)
	login := w.secret("login", "{clientID: client, clientSecret: hidden-wrong}")
	h := k.create("a", "spec: {color: red}")
	h.awaitReason("UpdateFailed", "get a token", "401", "invalid_client", `"given":"***"`)
	login.patch("stringData: {clientSecret: hidden-right}")
	h.awaitReady()

	issued := len(issuer.sent(""))
	k.ready("b")
	k.awaitResyncs(3)
	w.equal("tokens for more calls", len(issuer.sent("")), issued)
	valid.Store("revoked")
	k.ready("c")
	w.equal("tokens after a revocation", len(issuer.sent("")), issued+1)
}

func TestAPrivateCAIsTrustedOnlyWhenGiven(t *testing.T) {
	w := parallel(t)
	a, k := w.unstartedAPI(), w.install(definition{status: thingStatus})
	a.Config.ErrorLog = log.New(io.Discard, "", 0)
	a.StartTLS()
	k.setBlueprint(a.blueprint("http: {find: null}"))
	w.start(settings{})
	h := k.create("a", "spec: {color: red}")
	h.awaitReason("UpdateFailed", "unknown authority")
	k.revise(a.blueprint(fmt.Sprintf("http: {find: null, caBundle: %q}", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Certificate().Raw}))))
	h.awaitReady()
}

func TestCredentialsFromACreateAreKeptInASecretOrSaidToBeLost(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, `{adoption: OnRequest, http: {secret: {name: "${self.metadata.name}", stringData: {token: "${response.token}"}}}}`)
	inTheWay := w.secret("a", "{theirs: x}")
	h := k.create("a", "spec: {color: red}")
	h.awaitReason("Conflict", "Secret", "already exists")
	a.has()

	a.on(http.MethodPost, func(rw http.ResponseWriter, r *http.Request) {
		whole := a.served(r).Body.String()
		saying(201, strings.TrimSuffix(whole, "}\n"))(rw, r)
	})
	inTheWay.delete()
	object := h.awaitReason("CreateOutcomeUnknown", "does not hold its credentials", retryKey)
	w.equal("the token in the object or an Event", strings.Contains(fmt.Sprint(object, h.events()), "issued-"), false)
	a.heal()
	h.annotate(retryKey, "1")
	h.awaitReady()
	a.has("1:a:red")
	secret := w.at(secrets, w.id, "a")
	secret.awaitField("data/token", "aXNzdWVkLTEyMzQ1Njg=")

	h.annotate(policyKey, "abandon")
	h.delete()
	h.awaitGone()
	h = k.create("a", `metadata: {annotations: {`+adoptKey+`: "true", `+retryKey+`: "1"}}`+"\nspec: {color: red}")
	h.awaitReady()
	a.has("1:a:red")
	secret.delete()
	h.awaitReason("CreateOutcomeUnknown", "does not hold its credentials")
	h.annotate(retryKey, "2")
	h.awaitReady()
	h.delete()
	h.awaitGone()
	a.has()
	secret.awaitGone()
}
