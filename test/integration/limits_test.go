package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/crd-registrar/registrar/internal/testenv"
)

// The limits that the command line shares with the manager are tried in test/cli.
func TestTenTimesALimitIsRefusedWhileTheManagerWorksOn(t *testing.T) {
	p := newPlatform(t, map[string]string{
		"values.yaml":                        "{loudEnabled: true, wordyEnabled: true, countingEnabled: true, largeEnabled: true, slowEnabled: true, busyEnabled: true, nosyEnabled: true}",
		"1-loud/hooks/print":                 hookScript("onStartup: 1", "head -c 83886080 /dev/zero"),
		"2-wordy/hooks/patch":                hookScript("onStartup: 1", `head -c 83886080 /dev/zero >"$VALUES_JSON_PATCH_PATH"`),
		"3-counting/hooks/count":             hookScript("onStartup: 1", `seq 180000 | sed 's/.*/{"name":"n","set":1,"labels":{"i":"&"}}/' >"$METRICS_PATH"`),
		"3-busy/hooks/delete":                hookScript("onStartup: 1", `seq 200000 | sed 's/.*/{"operation":"Delete","name":"&"}/' >"$KUBERNETES_PATCH_PATH"`),
		"3-nosy/hooks/watch":                 hookScript("kubernetes: [{kind: Pod, nameSelector: {matchNames: ['$(seq -f n%g -s , 10000)']}}]", ""),
		"4-large/templates/a.yaml":           "",
		"5-slow/openapi/conversions/v2.yaml": "{version: 2, conversions: ['.n = last(range(1e12))']}",
	})
	p.must(os.Truncate(filepath.Join(p.dir, "4-large/templates/a.yaml"), 160<<20))
	p.launcher = testenv.MemoryCap()
	p.startManager()

	p.configure("slow", "{version: 1, settings: {}}")
	// A failing hook is tried again and again, so each is turned off once it has failed.
	for _, want := range [][3]string{
		{"loud", "HookFailed", "8388608"},
		{"wordy", "HookFailed", "8388608"},
		{"counting", "HookFailed", "20000"},
		{"busy", "HookFailed", "20000"},
		{"nosy", "HookFailed", "the limit is 1000"},
		{"large", "LoadFailed", "16777216"},
		{"slow", "InvalidSettings", "1s"},
	} {
		p.awaitModule(want[0], want[1], want[2])
		p.configure(want[0], "{enabled: false}")
	}

	api := p.restAPI()
	api.on(http.MethodGet, func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/v1/large" {
			for range 80 {
				_, _ = reply.Write([]byte(strings.Repeat(" ", 1<<20))) // The manager hangs up.
			}
			return
		}
		if page, _ := strconv.Atoi(request.URL.Query().Get("page")); page < 100_000 {
			reply.Header().Set("Link", fmt.Sprintf(`</v1/long?page=%d>; rel="next"`, page+1))
		}
		answer(reply, http.StatusOK, []fields{{"name": request.URL.RawQuery}})
	})
	things := p.install(definition{kind: "Thing", status: thingStatus})
	things.setBlueprint(api.blueprint(`http: {find: {path: "/${self.metadata.name}"}}`))
	for name, limit := range map[string]string{"large": "8388608", "long": "10000"} {
		thing := things.create(name, "spec: {color: red}")
		thing.awaitReason("UpdateFailed", limit)
		thing.annotate(actuationKey, "paused")
	}

	chain := p.install(definition{kind: "Link"})
	chain.setBlueprint(`resources: [{id: next, when: "${self.metadata.name.size() < 100}",
  template: {apiVersion: example.WORLD.test/v1, kind: Link, metadata: {name: "${self.metadata.name}x"}}}]`)
	chain.create("x", "")
	chain.object(strings.Repeat("x", 11)).awaitReason("UpdateFailed", "the limit is 10")

	logins := p.install(definition{kind: "Login"})
	logins.setBlueprint(`resources: [{id: a, setOnce: [/stringData/a], template: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: "${random.password(10240)}"}}}]`)
	logins.create("long", "").awaitReason("UpdateFailed", "from 1 to 1024")

	p.widgets().ready("bystander")
}
