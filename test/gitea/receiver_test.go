package gitea_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// receiver is where the tests' webhooks point.
type receiver struct {
	url    string
	latest sync.Map // By path.
}

type delivery struct {
	body      []byte
	signature string
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil {
			r.latest.Store(request.URL.Path, delivery{body, request.Header.Get("X-Gitea-Signature")})
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// signed says whether the latest delivery to path was signed with the secret.
func (r *receiver) signed(path, secret string) bool {
	stored, _ := r.latest.Load(path)
	latest, _ := stored.(delivery)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(latest.body)
	return latest.signature == hex.EncodeToString(mac.Sum(nil))
}
