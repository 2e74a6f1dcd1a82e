package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestARESTResourceFollowsItsObjectAndIsWrittenOnlyOnAChange(t *testing.T) {
	w := parallel(t)
	a, k, o := w.things(restless)
	h := k.create("a", "spec: {color: RED}")
	object := h.awaitReason("UpToDate", "normalised or ignored /color")
	ref := fmt.Sprint(a.URL, "/v1/things/", firstID)
	w.equal("id, externalRef and its mirror", []any{field(object, "status/id"), field(object, "status/externalRef"), object.GetAnnotations()[mirrorKey]}, []any{firstID, ref, ref})
	k.registration.awaitField("status/driver", "http")
	w.equal("writes", a.writes(), []string{"POST /v1/things", "PATCH /v1/things/1234567"})
	a.staysQuiet(k)
	o.staysQuiet(k)

	a.setFirst("color", "green")
	a.await("0:a:red")
	h.awaitEvent("DriftRepaired", "/color")
	h.patch("spec: {color: blue, note: renamed}")
	w.equal("the message", condition(h.awaitReady(), "Ready")["message"], "")
	a.has("0:renamed:blue")

	o.stop()
	o = w.start(restless)
	a.staysQuiet(k)
	o.staysQuiet(k)

	a.outside(func(things map[int]fields) { clear(things) })
	h.awaitField("status/id", firstID+1)
	h.delete()
	h.awaitGone()
	a.has()
}

func TestAWriteOnlyValueIsSentWhenItChangesAndIsStoredNowhere(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, `
inputs: [{id: login, apiVersion: v1, kind: Secret, name: login}]
http: {body: {password: "${string(inputs.login.data.password)}"}, writeOnly: [/password]}`)
	h := k.create("a", "spec: {color: red}")
	h.awaitReason("DependencyNotFound", "login")
	login := w.secret("login", "{password: first-password}")
	h.awaitReady()
	a.staysQuiet(k)

	a.on(http.MethodPatch, func(rw http.ResponseWriter, r *http.Request) { answer(rw, http.StatusBadRequest, decodeThing(r)) })
	login.patch("stringData: {password: second-password}")
	object := h.awaitReason("UpdateFailed", "400 Bad Request", `"password":"***"`)
	w.equal("a password in the object", strings.Contains(fmt.Sprint(object, h.events()), "-password"), false)
	a.heal()
	h.awaitReady()
	a.outside(func(things map[int]fields) { w.equal("the password", things[firstID]["password"], "second-password") })

	k.revise(a.blueprint(`
inputs: [{id: login, apiVersion: v1, kind: Secret, name: login}]
http: {body: {password: "${string(inputs.login.data.password)}"}, writeOnly: [/password, /color]}`))
	a.staysQuiet(k)
	h.awaitReady()

	login.delete()
	h.delete()
	h.awaitGone()
	a.has()
}

func TestWithoutUpdateADifferenceIsDrift(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, "http: {update: null}")
	h := k.create("a", "spec: {color: RED}")
	h.awaitReason("UpToDate", "/color")
	h.patch("spec: {color: blue}")
	h.awaitReason("Drifted", "/color", "no update")
	a.setFirst("color", "blue")
	h.awaitReady()
	w.equal("writes", a.writes(), []string{"POST /v1/things"})
}

func TestAnUpdateThatEchoesTheResponseDoesNotLoop(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, `http: {update: {body: {color: "${self.spec.color}", revision: "${response.?revision.orValue(0) + 1}"}}, upToDate: "${response.color == self.spec.color}"}`)
	h := k.ready("a")
	h.patch("spec: {color: BLUE}")
	h.awaitReason("UpToDate", "upToDate is still false")
	a.has("0:a:blue")
	a.staysQuiet(k)
	a.setFirst("color", "green")
	a.await("0:a:blue")
}

func TestAnImmutableFieldIsRefusedUnlessTheResourceMayBeRecreated(t *testing.T) {
	w := parallel(t)
	const immutable = "http: {immutable: [/size]}"
	a, k, _ := w.things(settings{}, immutable)
	h := k.create("a", "spec: {color: red, size: 1}")
	h.awaitReady()
	h.patch("spec: {color: blue, size: 2}")
	w.equal("Stalled", condition(h.awaitReason("UpdateFailed", "/size cannot be changed"), "Stalled")["status"], "True")

	a.setFirst("size", 2)
	h.annotate("example.com/wake", "up")
	h.awaitReady()
	h.patch("spec: {size: 3}")

	h.annotate(policyKey, "abandon")
	k.revise(a.blueprint(immutable, "http: {recreate: true}"))
	h.awaitReason("UpdateFailed", "deletion policy forbids")
	a.add("a", "green")
	h.annotate(policyKey, "null")
	h.awaitReason("Conflict", "is kept")
	a.has("0:a:blue", "1:a:green")
	a.outside(func(things map[int]fields) { delete(things, firstID+1) })
	h.awaitReady()
	a.has("2:a:blue")
}

func TestAnEditCannotAimAnObjectAtAnotherResource(t *testing.T) {
	w := parallel(t)
	const unnamed = `http: {find: null, update: {body: {color: "${self.spec.color}"}}, ` + byName + `}`
	a, k, _ := w.things(impatient, unnamed)
	a.add("theirs", "green")
	h := k.ready("a")
	h.patch("spec: {note: theirs}")
	h.awaitReason("UpdateFailed", "now names", "/named/theirs")
	k.revise(a.blueprint(unnamed, "http: {recreate: true}"))
	h.awaitReason("Conflict", "is kept", "already exists")
	a.has("0:theirs:green", "1:a:red")

	h.patch("spec: {note: free}")
	h.awaitReady()
	a.has("0:theirs:green", "2:free:red")
}

func TestARenameWhoseReplyIsLostIsFollowed(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, `http: {find: null, ref: "/named/${response.name}"}`)
	h := k.ready("a")
	a.on(http.MethodPatch, func(rw http.ResponseWriter, r *http.Request) {
		a.served(r)
		a.heal()
		rw.WriteHeader(http.StatusBadGateway)
	})
	h.patch("spec: {note: b}")
	w.equal("externalRef", field(h.awaitReady(), "status/externalRef"), a.URL+"/v1/named/b")
	a.has("0:b:red")
}

func TestANewcomerAtTheOldNameIsNeitherChangedNorDeleted(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, `{adoption: OnRequest, http: {find: null, identity: "${response.id}", `+byName+`}}`)
	h := k.create("a", `metadata: {annotations: {`+adoptKey+`: "true"}}`+"\nspec: {color: red}")
	h.awaitReady()
	a.outside(func(things map[int]fields) {
		things[firstID]["name"] = "moved"
		a.store(fields{"name": "a", "color": "green"})
	})
	h.awaitReason("Conflict", "another resource", "set it again")
	k.revise(a.blueprint(`{adoption: OnRequest, http: {find: null, identity: "${string(response.id)}", ` + byName + `}}`))
	k.awaitResyncs(3)
	h.delete()
	h.awaitReason("DeleteFailed", "another resource", "abandon")
	a.has("0:moved:red", "1:a:green")

	h.patch("spec: {note: moved}")
	h.awaitGone()
	a.has("1:a:green")
}

func TestWhatExistsIsAdoptedOnlyOnPurposeAndByOneObject(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless)
	for _, name := range []string{"twin", "twin", "x", "y", "old"} {
		a.add(name, "green")
	}
	wanting := func(name, target string) handle {
		return k.create(name, `metadata: {annotations: {`+adoptKey+`: "true"}}`+"\nspec: {color: red, note: "+target+"}")
	}
	first, twin := wanting("first", "old"), wanting("twin", "twin")
	w.equal("status.id", field(first.awaitReason("Conflict", "already exists", "from Never"), "status/id"), nil)
	twin.awaitReason("Conflict", "several")
	first.delete()
	first.awaitGone()

	k.revise(a.blueprint("adoption: OnRequest"))
	first = k.create("first", `metadata: {annotations: {`+adoptKey+`: "true", `+actuationKey+`: observe}}`+"\nspec: {color: red, note: old}")
	w.equal("status.id", field(first.awaitReason("Drifted", "/color"), "status/id"), firstID+4)
	w.equal("writes", a.writes(), []string{})
	first.annotate(actuationKey, "null")
	first.awaitReady()
	second := wanting("second", "old")
	second.awaitReason("Conflict", "belongs to", "first")
	second.delete()
	second.awaitGone()
	a.has("0:twin:green", "1:twin:green", "2:x:green", "3:y:green", "4:old:red")
}

func TestTheMirrorIsOnlyARequestToAdopt(t *testing.T) {
	w := parallel(t)
	const unsearchable = "http: {find: null}"
	a, k, _ := w.things(settings{}, unsearchable)
	a.add("restored", "green")
	remembering := func(name, path string) handle {
		return k.create(name, "metadata: {annotations: {"+mirrorKey+": "+a.URL+path+"}}\nspec: {color: red}")
	}
	restored := remembering("restored", "/v1/things/1234567")
	restored.awaitReason("Conflict", "already exists")
	k.revise(a.blueprint(unsearchable, "adoption: OnRequest"))
	restored.awaitReady()
	a.has("0:restored:red")

	remembering("copy", "/v1/things/1234567").awaitReady()
	remembering("climbing", "/v1/things/..%2Fwhoami").awaitReason("Conflict", "cannot be checked")
	forged := remembering("forged", "/v1/whoami")
	forged.awaitReason("Conflict", "cannot be checked")
	forged.annotate(mirrorKey, "null")
	forged.awaitReady()
	a.has("0:restored:red", "1:copy:red", "2:forged:red")
	w.equal("calls to what no object could have as its ref", strings.Contains(fmt.Sprint(a.sent("")), "whoami"), false)
}

func TestAfterBaseURLChangesNothingIsAssumed(t *testing.T) {
	w := parallel(t)
	const identified = `{adoption: OnRequest, http: {identity: "${response.id}"}}`
	a, k, _ := w.things(settings{}, identified)
	moved, left, deleted := k.ready("moved"), k.ready("left"), k.ready("deleted")
	b := w.restAPI()
	b.add("moved", "red")
	k.revise(b.blueprint(identified))

	moved.awaitField("status/externalRef", b.URL+"/v1/things/1234567")
	left.awaitReason("Conflict", "baseURL has changed", a.URL)
	deleted.delete()
	deleted.awaitReason("DeleteFailed", "baseURL has changed")
	w.equal("writes", b.writes(), []string{})
	left.annotate(adoptKey, "true")
	left.awaitReady()
	b.has("0:moved:red", "1:left:red")
	a.has("0:moved:red", "1:left:red", "2:deleted:red")
}

func TestListsAreReadToTheirEnd(t *testing.T) {
	wrapped := func(a *restAPI) func(http.ResponseWriter, *http.Request) bool {
		return func(rw http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodGet || r.URL.Path != "/v1/things" {
				return false
			}
			page, cursor := a.served(r), "null"
			if _, next, more := strings.Cut(page.Header().Get("Link"), `"first", </v1/things?page=`); more {
				cursor = next[:1]
			}
			fmt.Fprintf(rw, `{"data": %s, "cursor": %s}`, page.Body, cursor)
			return true
		}
	}
	for name, find := range map[string]string{
		"by cursor":      `{items: "${response.data}", next: "/things?page=${response.cursor}"}`,
		"by page number": `{items: "${response.data}", pageParameter: page}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			a, k, _ := w.things(settings{}, "{adoption: Always, http: {read: find, find: "+find+"}}")
			for _, name := range []string{"p", "q", "r", "s", "last"} {
				a.add(name, "red")
			}
			a.setFault(wrapped(a))
			w.equal("status.id", field(k.ready("last").get(), "status/id"), firstID+4)
			h := k.ready("new")
			h.patch("spec: {note: renamed}")
			h.awaitReady()
			h.delete()
			h.awaitGone()
			w.equal("writes", a.writes(), []string{"POST /v1/things", "PATCH /v1/things/1234572", "DELETE /v1/things/1234572"})
			w.equal("reads at a ref", a.sent("GET /v1/things/"), []string{})
		})
	}
	t.Run("until a page repeats", func(t *testing.T) {
		w := parallel(t)
		a, k, _ := w.things(settings{}, "http: {find: {pageParameter: ignored}}")
		a.add("p", "red")
		k.ready("new")
		w.equal("pages", a.sent("GET /v1/things?"), []string{"GET /v1/things?ignored=1", "GET /v1/things?ignored=2"})
	})
}

func TestAValueStaysOneSegmentOrIsRefused(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, "http: {find: null, "+byName+"}")
	for i, name := range []string{"..", "a/../../whoami", "line\nbreak", ""} {
		k.create(fmt.Sprint("bad", i), fmt.Sprintf("spec: {color: red, note: %q}", name)).awaitReason("UpdateFailed", "spec.http.ref")
	}
	w.equal("calls", a.sent(""), []string{})
	h := k.create("odd", `spec: {color: red, note: "a/b?c=d#e %2F"}`)
	h.awaitReady()
	h.delete()
	h.awaitGone()
	w.equal("writes", a.writes(), []string{"POST /v1/things", "DELETE /v1/named/a%2Fb%3Fc=d%23e%20%252F"})
}

func TestAResourceOutlivesItsBlueprintAndIsStillDeletedWithItsObject(t *testing.T) {
	w := parallel(t)
	a, k, o := w.things(settings{})
	first, second := k.ready("first"), k.ready("second")
	k.blueprint.delete()
	first.awaitReason("Unmanaged")
	o.stop()
	w.start(settings{})
	first.delete()
	first.awaitGone()
	a.has("1:second:red")

	k.revise(twoConfigMaps)
	second.awaitReady()
	second.delete()
	second.awaitReason("DeleteFailed", "/things/1234568", "had http")
	k.revise(a.blueprint())
	second.awaitGone()
	a.has()
	w.configMap("second-a").awaitGone()
}

func TestABlueprintSaysWhatItsCRDLacks(t *testing.T) {
	w := parallel(t)
	a, k := w.restAPI(), w.install(definition{noSubresource: true})
	k.setBlueprint(a.blueprint("status: null"))
	w.start(settings{})
	k.blueprint.awaitReason("CompileFailed", "subresources: {status: {}}", "externalRef: {type: string}")
	k.create("a", "spec: {color: red}").await("to say so", func(object *unstructured.Unstructured) error {
		return lacks(fmt.Sprint(condition(object, "Ready")["message"]), "externalRef")
	})
	w.equal("calls", a.sent(""), []string{})
}
