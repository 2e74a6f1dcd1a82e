package gitea_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/testserver"
)

const (
	apiPath  = "/api/v1"
	pageSize = 50
)

// fields is a JSON object.
type fields = map[string]any

// api is Gitea as its administrator sees it, past the proxies.
type api struct {
	testserver.Gitea
	transport *http.Transport
}

func newAPI(t *testing.T, gitea testserver.Gitea) *api {
	a := &api{Gitea: gitea, transport: &http.Transport{}}
	t.Cleanup(a.transport.CloseIdleConnections)
	return a
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// call takes a request such as `PATCH /orgs/a {description: b}`, and returns the decoded reply.
func (a *api) call(t *testing.T, request string) any {
	t.Helper()
	return a.callAs(t, basic(a.User, a.Password), request)
}

func (a *api) callAs(t *testing.T, authorization, line string) any {
	t.Helper()
	g := NewWithT(t)
	method, rest, _ := strings.Cut(line, " ")
	path, text, _ := strings.Cut(rest, " ")
	body, err := json.Marshal(parse(t, text))
	g.Expect(err).NotTo(HaveOccurred())
	request, err := http.NewRequestWithContext(t.Context(), method, a.URL+apiPath+path, bytes.NewReader(body))
	g.Expect(err).NotTo(HaveOccurred())
	request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}}

	response, err := a.transport.RoundTrip(request)
	g.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(response.StatusCode).To(BeNumerically("<", 300), "%s: %s", line, reply)
	var decoded any
	if len(reply) > 0 {
		g.Expect(kjson.Unmarshal(reply, &decoded)).To(Succeed())
	}
	return decoded
}

func (a *api) list(t *testing.T, path string) []fields {
	t.Helper()
	var all []fields
	for page := 1; ; page++ {
		items := a.call(t, fmt.Sprintf("GET %s?limit=%d&page=%d", path, pageSize, page)).([]any)
		for _, item := range items {
			all = append(all, item.(fields))
		}
		if len(items) < pageSize {
			return all
		}
	}
}

// addUser gives the user the administrator's password.
func (a *api) addUser(t *testing.T, name string) {
	t.Helper()
	a.call(t, fmt.Sprintf("POST /admin/users {username: %s, email: %[1]s@example.com, password: %q, must_change_password: false}", name, a.Password))
}

func parse(t *testing.T, text string) fields {
	t.Helper()
	var parsed fields
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &parsed)).To(Succeed(), text)
	return parsed
}
