package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"
)

const (
	retryKey  = "registrar.dev/retry-create"
	mirrorKey = "registrar.dev/external-ref"
	firstID   = 1234567

	thingStatus = `{type: object, properties: {observedGeneration: {type: integer}, id: {type: integer}, checkpoint: {type: string},
  externalRef: {type: string}, conditions: ` + standardConditions + `}}`

	thingBlueprint = `
http:
  body: {name: "${self.spec.?note.orValue(self.metadata.name)}", color: "${self.spec.color}", size: "${self.spec.?size}"}
  create: {path: /things}
  ref: /things/${response.id}
  find: {path: /things, match: "${response.name == self.spec.?note.orValue(self.metadata.name)}"}
  update: {method: PATCH}
status: {id: "${response.id}"}`

	// byName addresses a thing by the name that the object gives it.
	byName = `ref: "/named/${self.spec.?note.orValue(self.metadata.name)}"`
)

// fields are those of one thing.
type fields = map[string]any

// restAPI is a REST API with what a real one cannot be made to show on demand. It puts colours into lower case,
// ignores size in an update, never returns password, shows token only once, and lists two things on a page.
type restAPI struct {
	*httptest.Server
	w   *world
	mux *http.ServeMux

	mu     sync.Mutex
	things map[int]fields
	made   int
	calls  []string
	// fault may answer a request itself, and may call serve to have it take effect.
	fault func(http.ResponseWriter, *http.Request) (answered bool)
}

func (w *world) restAPI() *restAPI {
	a := w.unstartedAPI()
	a.Start()
	return a
}

func (w *world) unstartedAPI() *restAPI {
	a := &restAPI{w: w, mux: http.NewServeMux(), things: map[int]fields{}}
	a.mux.HandleFunc("GET /v1/whoami", func(rw http.ResponseWriter, _ *http.Request) { answer(rw, http.StatusOK, fields{}) })
	a.mux.HandleFunc("GET /v1/things", a.list)
	a.mux.HandleFunc("POST /v1/things", a.post)
	a.mux.HandleFunc("/v1/things/{id}", a.one)
	a.mux.HandleFunc("/v1/named/{name}", a.one)
	a.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		a.calls = append(a.calls, r.Method+" "+r.RequestURI)
		fault := a.fault
		a.mu.Unlock()
		if fault == nil || !fault(rw, r) {
			a.serve(rw, r)
		}
	}))
	w.Cleanup(a.Close)
	return a
}

func (a *restAPI) serve(rw http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.mux.ServeHTTP(rw, r)
}

// served lets a request take effect, and returns the reply without sending it.
func (a *restAPI) served(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	a.serve(reply, r)
	return reply
}

func answer(rw http.ResponseWriter, code int, body any) {
	rw.Header().Set("Content-Type", "application/json")
	rw.WriteHeader(code)
	_ = json.NewEncoder(rw).Encode(body)
}

func shown(t fields) fields {
	t = maps.Clone(t)
	delete(t, "password")
	return t
}

func (a *restAPI) list(rw http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	page = max(page, 1)
	ids, items := slices.Sorted(maps.Keys(a.things)), []fields{}
	for _, id := range ids[min(2*page-2, len(ids)):min(2*page, len(ids))] {
		items = append(items, shown(a.things[id]))
	}
	if 2*page < len(ids) {
		rw.Header().Set("Link", fmt.Sprintf(`</v1/things?page=1>; rel="first", </v1/things?page=%d>; rel="next"`, page+1))
	}
	answer(rw, http.StatusOK, items)
}

func (a *restAPI) post(rw http.ResponseWriter, r *http.Request) {
	created := a.store(decodeThing(r))
	rw.Header().Set("Location", fmt.Sprint("/v1/things/", created["id"]))
	created = shown(created)
	created["token"] = fmt.Sprint("issued-", created["id"])
	answer(rw, http.StatusCreated, created)
}

func decodeThing(r *http.Request) fields {
	sent := fields{}
	_ = json.NewDecoder(r.Body).Decode(&sent)
	if color, given := sent["color"].(string); given {
		sent["color"] = strings.ToLower(color)
	}
	return sent
}

func (a *restAPI) store(t fields) fields {
	t["id"] = firstID + a.made
	a.things[firstID+a.made] = t
	a.made++
	return t
}

func (a *restAPI) one(rw http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	for candidate, t := range a.things {
		if t["name"] == r.PathValue("name") {
			id = candidate
		}
	}
	switch t := a.things[id]; {
	case t == nil:
		answer(rw, http.StatusNotFound, fields{"message": "no such thing"})
	case r.Method == http.MethodDelete:
		delete(a.things, id)
		rw.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPatch:
		sent := decodeThing(r)
		delete(sent, "size")
		maps.Copy(t, sent)
		fallthrough
	default:
		answer(rw, http.StatusOK, shown(t))
	}
}

// outside changes the things as someone else would.
func (a *restAPI) outside(change func(things map[int]fields)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a.things)
}

func (a *restAPI) add(name, color string) {
	a.outside(func(map[int]fields) { a.store(fields{"name": name, "color": color}) })
}

func (a *restAPI) setFirst(field string, value any) {
	a.outside(func(things map[int]fields) { things[firstID][field] = value })
}

// state lists each thing as INDEX:NAME:COLOR.
func (a *restAPI) state() (state []string) {
	a.outside(func(things map[int]fields) {
		for _, id := range slices.Sorted(maps.Keys(things)) {
			state = append(state, fmt.Sprint(id-firstID, ":", things[id]["name"], ":", things[id]["color"]))
		}
	})
	return state
}

func (a *restAPI) has(want ...string) {
	a.w.Helper()
	a.w.equal("the things in the API", a.state(), want)
}

func (a *restAPI) await(want ...string) {
	a.w.Helper()
	a.w.eventually("the things in the API", func() error { return differs(a.state(), want) })
}

func (a *restAPI) setFault(fault func(http.ResponseWriter, *http.Request) bool) {
	a.outside(func(map[int]fields) { a.fault = fault })
}

// on has handler answer every request of one method, or of all.
func (a *restAPI) on(method string, handler http.HandlerFunc) {
	a.setFault(func(rw http.ResponseWriter, r *http.Request) bool {
		if method != "" && r.Method != method {
			return false
		}
		handler(rw, r)
		return true
	})
}

func (a *restAPI) heal() { a.setFault(nil) }

// sent returns the calls that start with prefix.
func (a *restAPI) sent(prefix string) (calls []string) {
	a.outside(func(map[int]fields) {
		calls = slices.DeleteFunc(slices.Clone(a.calls), func(call string) bool { return !strings.HasPrefix(call, prefix) })
	})
	return calls
}

func (a *restAPI) writes() []string {
	return slices.DeleteFunc(a.sent(""), func(call string) bool { return strings.HasPrefix(call, http.MethodGet) })
}

// staysQuiet fails if the API is written to during several more reconciles of a kind's objects.
func (a *restAPI) staysQuiet(k *kind) {
	a.w.Helper()
	before := len(a.writes())
	k.awaitResyncs(4)
	a.w.equal("writes to the API at steady state", a.writes()[before:], []string{})
}

// blueprint returns thingBlueprint for this API, with merge patches in YAML.
func (a *restAPI) blueprint(changes ...string) string {
	a.w.Helper()
	spec := []byte("{}")
	for _, change := range append([]string{thingBlueprint, "http: {baseURL: " + a.URL + "/v1}"}, changes...) {
		patch, err := yaml.YAMLToJSONStrict([]byte(change))
		a.w.must(err)
		spec, err = jsonpatch.MergePatch(spec, patch)
		a.w.must(err)
	}
	return string(spec)
}

// things starts an API, a kind that stands for its things, and a manager.
func (w *world) things(s settings, changes ...string) (*restAPI, *kind, *operator) {
	w.Helper()
	a, k := w.restAPI(), w.install(definition{status: thingStatus})
	k.setBlueprint(a.blueprint(changes...))
	return a, k, w.start(s)
}

// revise replaces the Blueprint, and waits until it runs.
func (k *kind) revise(spec string) {
	k.w.Helper()
	k.setBlueprint(spec)
	k.blueprint.awaitReason("Compiled")
}

func (w *world) secret(name, stringData string) handle {
	w.Helper()
	return w.create(secrets, w.parse("{apiVersion: v1, kind: Secret, metadata: {name: "+name+", namespace: WORLD}, stringData: "+stringData+"}"))
}
