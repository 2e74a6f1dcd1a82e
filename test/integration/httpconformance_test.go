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
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/drivers/rest"
	"github.com/crd-registrar/registrar/pkg/controller"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/driver/drivertest"
)

// shelf is a REST API whose crates are addressed by ID or by name. Names may repeat, and a size cannot change.
type shelf struct {
	down atomic.Bool

	mu     sync.Mutex
	crates map[int]*crate
	lastID int
}

type crate struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Color string `json:"color"`
	Size  int    `json:"size"`
}

func (s *shelf) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

func (s *shelf) add(c crate) *crate {
	s.lastID++
	c.ID = s.lastID
	s.crates[c.ID] = &c
	return &c
}

func (s *shelf) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var sent crate
	if r.ContentLength != 0 && json.NewDecoder(r.Body).Decode(&sent) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.locked(func() {
		code, body := s.answer(r, sent)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body) // The client may have gone.
	})
}

func (s *shelf) answer(r *http.Request, sent crate) (code int, body any) {
	all := slices.AppendSeq([]*crate{}, maps.Values(s.crates))
	key, single := strings.CutPrefix(r.URL.Path, "/crates/")
	i := slices.IndexFunc(all, func(c *crate) bool { return c.Name == key || strconv.Itoa(c.ID) == key })
	switch {
	case s.down.Load(), r.Context().Err() != nil:
		return http.StatusServiceUnavailable, "down"
	case !single && r.Method == http.MethodPost:
		return http.StatusCreated, s.add(sent)
	case !single:
		return http.StatusOK, all
	case i < 0:
		return http.StatusNotFound, "no such crate"
	case r.Method == http.MethodPut:
		all[i].Name, all[i].Color = sent.Name, sent.Color
	case r.Method == http.MethodDelete:
		delete(s.crates, all[i].ID)
	}
	return http.StatusOK, all[i]
}

func TestTheHTTPDriverConforms(t *testing.T) {
	t.Parallel()
	// After a crash, the driver waits this long for a create that may still be at work.
	const brief = 300 * time.Millisecond
	for name, api := range map[string]struct {
		addressing string
		timeout    time.Duration
		searchable bool
	}{
		"ByID":   {`ref: "/crates/${response.id}", find: {path: /crates, match: "${response.name == self.spec.note}"}`, brief, true},
		"ByName": {`ref: "/crates/${self.spec.note}", identity: "${response.id}"`, brief, true},
		"Blind":  {`ref: "/crates/${response.id}"`, patience, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := &shelf{}
			server := httptest.NewServer(s)
			t.Cleanup(server.Close)
			status := strings.Replace(widgetStatus, "checkpoint:", "externalRef: {type: string}, checkpoint:", 1)
			b := parallel(t).bench(definition{status: status}, controller.Limits{HTTPTimeout: api.timeout}, fmt.Sprintf(`
adoption: OnRequest
http: {baseURL: %q, %s, create: {path: /crates}, update: {}, immutable: [/size], recreate: true,
  body: {name: "${self.spec.note}", color: "${self.spec.color}", size: "${self.spec.size}"}}`, server.URL, api.addressing))

			drivertest.Run(t, func(t *testing.T) drivertest.Subject {
				subject := s.subject(b, &world{T: t, ctx: t.Context(), id: b.w.id})
				if !api.searchable {
					subject.Plant = nil
				}
				return subject
			})
		})
	}
}

func (s *shelf) subject(b bench, w *world) drivertest.Subject {
	empty := func() { s.locked(func() { s.crates = map[int]*crate{} }) }
	empty()
	return drivertest.Subject{
		NewDriver: func() driver.Driver {
			shared, kind := b.boot(w, new(atomic.Bool))
			hosts := rest.NewHosts(w.ctx)
			family := rest.NewFamily(rest.Shared{Engine: shared.Engine, Client: shared.Client, Watches: shared.Watches, Hosts: hosts}, kind)
			return family.Driver(b.revision.Spec, b.revision.Program)
		},
		Object: b.widget(w, "{note: first, color: red, size: 1}"),
		List: func() map[string]string {
			things := map[string]string{}
			s.locked(func() {
				for id, c := range s.crates {
					things[strconv.Itoa(id)] = fmt.Sprint(c.Name, " ", c.Color, " ", c.Size)
				}
			})
			return things
		},
		Edits:   []func(*unstructured.Unstructured){setSpec("color", "blue"), setSpec("note", "second"), setSpec("size", int64(2))},
		Drift:   func() { s.locked(func() { s.crates[s.lastID].Color = "grey" }) },
		Remove:  empty,
		Plant:   func() { s.locked(func() { s.add(crate{Name: "first", Color: "green", Size: 1}) }) },
		Outage:  switchOff(&s.down),
		Timeout: 20 * time.Second,
	}
}
