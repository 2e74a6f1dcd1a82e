package policy_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crd-registrar/registrar/internal/policy"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

func TestReconcileInterval(t *testing.T) {
	const (
		kcc      = k8s.ProfileConfigConnector
		fallback = 10 * time.Minute
	)
	for name, c := range map[string]struct {
		profile           k8s.Profile
		duration, seconds string
		want              time.Duration
		complaint         string
	}{
		"nothing set":                {profile: kcc, want: fallback},
		"seconds":                    {profile: kcc, seconds: "90", want: 90 * time.Second},
		"zero for never":             {profile: kcc, seconds: "0"},
		"seconds win":                {profile: kcc, seconds: "90", duration: "1h", want: 90 * time.Second},
		"ours under the profile":     {profile: kcc, duration: "1h", want: time.Hour},
		"seconds without it":         {seconds: "90", want: fallback},
		"a unit":                     {profile: kcc, seconds: "90s", want: fallback, complaint: `in-seconds is "90s", which is no number of seconds`},
		"a negative number":          {profile: kcc, seconds: "-1", want: fallback, complaint: `"-1"`},
		"more than 32 bits":          {profile: kcc, seconds: "2147483648", want: fallback, complaint: `"2147483648"`},
		"a duration without a unit":  {duration: "90", want: fallback, complaint: `reconcile-interval is "90", which is no duration`},
		"a duration that is too low": {duration: "1ms", want: time.Second},
	} {
		object := &metav1.ObjectMeta{Annotations: map[string]string{
			"registrar.dev/reconcile-interval":                    c.duration,
			"cnrm.cloud.google.com/reconcile-interval-in-seconds": c.seconds,
		}}
		got, complaint := policy.ReconcileInterval(c.profile, object, fallback)
		if got != c.want || !strings.Contains(complaint, c.complaint) || (complaint == "") != (c.complaint == "") {
			t.Errorf("%s: got %s and %q, want %s and %q", name, got, complaint, c.want, c.complaint)
		}
	}
}
