package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAResourceIsLookedForInTheListThatLastShowedIt(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, `http: {read: find, update: null, find: {path: "/things?name=${self.spec.note}"}}`)
	a.setFault(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet {
			return false
		}
		var items []fields
		_ = json.Unmarshal(a.served(r).Body.Bytes(), &items)
		answer(rw, http.StatusOK, slices.DeleteFunc(items, func(item fields) bool { return item["name"] != r.FormValue("name") }))
		return true
	})
	h := k.create("a", "spec: {color: red, note: first}")
	h.awaitReady()
	h.patch("spec: {note: second}")
	h.awaitReason("Drifted", "/name")
	a.staysQuiet(k)
	h.delete()
	h.awaitGone()
	a.has()
}

func TestAnItemThatSlipsBetweenPagesIsNotTakenForGone(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, "http: {read: find}")
	a.add("p", "red")
	a.add("q", "red")
	h := k.ready("a")
	h.annotate(actuationKey, "paused")
	h.delete()
	h.awaitReason("Paused", "deletion")
	a.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("page") == "2" {
			a.outside(func(things map[int]fields) { delete(things, firstID) })
		}
		return false
	})
	h.annotate(actuationKey, "null")
	h.awaitGone()
	a.has("1:q:red")
}

func TestARenameThatLandsLateIsAwaited(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, "http: {find: null, recreate: true, "+byName+"}")
	h := k.ready("a")
	a.on(http.MethodPatch, saying(202, ""))
	h.patch("spec: {note: b}")
	h.awaitReason("Updating", "time to move it")
	a.staysQuiet(k)
	a.setFirst("name", "b")
	w.equal("externalRef", field(h.awaitReady(), "status/externalRef"), a.URL+"/v1/named/b")
	a.has("0:b:red")
}

func TestATemporaryRedirectToTheRecomputedRefIsFollowed(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, `http: {find: null, ref: "/named/${response.name}"}`)
	h := k.ready("a")
	a.setFirst("name", "moved")
	a.setFault(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/v1/named/a" {
			http.Redirect(rw, r, "moved", http.StatusTemporaryRedirect)
		}
		return r.URL.Path == "/v1/named/a"
	})
	h.delete()
	h.awaitGone()
	a.has()
}

func TestOfObjectsThatNameOneResourceOnlyOneCreatesIt(t *testing.T) {
	w := parallel(t)
	a, k := w.restAPI(), w.install(definition{status: thingStatus})
	k.setBlueprint(a.blueprint("http: {find: null, " + byName + "}"))
	var twins []handle
	for i := range 6 {
		twins = append(twins, k.create(fmt.Sprint("twin", i), "spec: {color: red, note: same}"))
	}
	w.start(settings{})
	w.eventually("one owner", func() error {
		var reasons []string
		for _, h := range twins {
			reasons = append(reasons, fmt.Sprint(condition(h.get(), "Ready")["reason"]))
		}
		slices.Sort(reasons)
		return differs(strings.Join(reasons, " "), strings.Repeat("Conflict ", 5)+"UpToDate")
	})
	a.has("0:same:red")
}

func TestAHiddenResourceThatReturnsKeepsItsSecret(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(restless, `http: {secret: {name: issued, stringData: {token: "${response.token}"}}}`)
	h := k.ready("a")
	var posted atomic.Bool
	a.on("", func(rw http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			a.heal()
			posted.Store(true)
			rw.WriteHeader(http.StatusInternalServerError)
		case r.URL.Path == "/v1/things":
			answer(rw, http.StatusOK, []fields{})
		default:
			rw.WriteHeader(http.StatusNotFound)
		}
	})
	w.eventually("a create", func() error { return differs(posted.Load(), true) })
	k.awaitResyncs(3)
	h.awaitReady()
	a.has("0:a:red")
}

func TestAnEditIsDriftWhereReadsAreEmptyAndNothingUpdates(t *testing.T) {
	w := parallel(t)
	a, k, _ := w.things(settings{}, "http: {find: null, update: null}")
	a.on(http.MethodGet, saying(204, ""))
	h := k.ready("a")
	h.patch("spec: {color: blue}")
	h.awaitReason("Drifted", "has not been sent")
}

func TestAPathThatAnEditCanSteerGetsAWarning(t *testing.T) {
	w := parallel(t)
	const steerable = `http: {delete: {path: "/named/${self.spec.?note.orValue(self.metadata.name)}"}}`
	a, k, _ := w.things(settings{}, steerable)
	k.blueprint.awaitReason("Compiled", "delete.path", "another resource")
	k.setBlueprint(a.blueprint(steerable, "http: {"+byName+"}"))
	w.equal("the message", condition(k.blueprint.awaitReason("Compiled"), "Ready")["message"], "")
}
