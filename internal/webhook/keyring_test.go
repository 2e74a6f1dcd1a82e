package webhook

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAdvance(t *testing.T) {
	const day = 24 * time.Hour
	options, now := &Options{Name: "acme", Namespace: "system"}, time.Now()
	NewWithT(t).Expect(options.complete()).To(Succeed())
	lasting := func(host string, left time.Duration) identity {
		i, err := issue(host, now.Add(-day), day+left)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return i
	}
	const host = "acme.system.svc"
	young, old, expired := lasting(host, 31*day), lasting(host, 29*day), lasting(host, -time.Minute)
	foreign, mangled, fresh := lasting("::1", 90*day), identity{young.chain, old.key}, identity{chain: []byte("fresh")}
	for name, test := range map[string]struct {
		before, after keyring
		served        identity
		trusted       bool
	}{
		"nothing yet":          {after: keyring{current: fresh}},
		"young":                {before: keyring{current: young}, after: keyring{current: young}},
		"old":                  {before: keyring{current: old}, after: keyring{current: old, next: fresh}},
		"next is not trusted":  {before: keyring{current: old, next: young}, after: keyring{current: old, next: young}},
		"next is trusted":      {before: keyring{current: old, next: young}, trusted: true, after: keyring{current: young, previousCA: old.ca()}},
		"next is mangled":      {before: keyring{current: old, next: mangled}, trusted: true, after: keyring{current: old, next: fresh}},
		"expired, with a next": {before: keyring{current: expired, next: young}, after: keyring{current: young, previousCA: expired.ca()}},
		"for another name":     {before: keyring{current: foreign}, after: keyring{current: fresh, previousCA: foreign.ca()}},
		"lost while served":    {served: young, after: keyring{current: young, next: fresh}},
		"mangled while served": {before: keyring{current: mangled}, served: young, after: keyring{current: young, next: fresh}},
	} {
		t.Run(name, func(t *testing.T) {
			g, ring := NewWithT(t), test.before
			g.Expect(ring.advance(options, now, test.served, test.trusted)).To(Succeed())
			for _, i := range []*identity{&ring.current, &ring.next} {
				if i.usable(host, now.Add(89*day)) != nil {
					*i = fresh
				}
			}
			g.Expect(ring).To(Equal(test.after))
		})
	}
}

// These keys are stored format 1. The fixture of a whole installation cannot hold them, since certificates expire.
func TestTheStoredSecretOpensWhole(t *testing.T) {
	g := NewWithT(t)
	stored := map[string][]byte{"tls.crt": {1}, "tls.key": {2}, "next.crt": {3}, "next.key": {4}, "previous-ca.crt": {5}}
	ring, written := readKeyring(stored), map[string][]byte{}
	g.Expect(ring).To(Equal(keyring{current: identity{[]byte{1}, []byte{2}}, next: identity{[]byte{3}, []byte{4}}, previousCA: []byte{5}}))
	ring.write(written)
	g.Expect(written).To(Equal(stored))
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"name":         {Namespace: "a"},
		"namespace":    {Name: "a"},
		"Service":      {Name: "a.b", Namespace: "a"},
		"bind address": {Name: "a", Namespace: "a", BindAddress: ":0"},
		`"http://a"`:   {Name: "a", Namespace: "a", URL: "http://a"},
		"a/path":       {Name: "a", Namespace: "a", URL: "https://a/path"},
	} {
		NewWithT(t).Expect(options.complete()).To(MatchError(ContainSubstring(want)))
	}
}
