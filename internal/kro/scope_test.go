package kro

import (
	"testing"

	. "github.com/onsi/gomega"
)

func testScope() *scope {
	return &scope{findings: &findings{}, used: map[string]bool{}, variables: map[string]variable{
		"schema": {replacement: "self"},
		"db":     {replacement: "resources.db"},
		"json":   {replacement: "resources.json"},
		"secret": {replacement: "inputs.secret", isSecret: true},
		"zone":   {replacement: "item"},
	}}
}

func TestText(t *testing.T) {
	tests := map[string]struct{ written, want string }{
		"several expressions":     {"${schema.a}-${ db.b }", "${self.a}-${resources.db.b}"},
		"fields and strings stay": {`${schema.db + 'db' + "schema.x}"}`, `${self.db + 'db' + "schema.x}"}`},
		"layout and accents":      {"${'é🙂' +\n  db.a + 'ü' + zone}", "${'é🙂' +\n  resources.db.a + 'ü' + item}"},
		"optionals and literals":  {`${{zone: [?db.?a], ?'k': db[?zone]}}`, `${{item: [?resources.db.?a], ?'k': resources.db[?item]}}`},
		"has and types":           {"${has(db.a) && type(zone) == string}", "${has(resources.db.a) && type(item) == string}"},
		"a loop shadows":          {"${db.l.map(db, db.a) + [db]}", "${resources.db.l.map(db, db.a) + [resources.db]}"},
		"a filtering map":         {"${[1].map(x, db, zone)}", "${[1].map(x, resources.db, item)}"},
		"two variables shadow":    {"${db.all(db, zone, db == zone)}", "${resources.db.all(db, zone, db == zone)}"},
		"one variable in all":     {"${[1].all(x, db)}", "${[1].all(x, resources.db)}"},
		"bind shadows its body":   {"${cel.bind(db, db.a, db.b)}", "${cel.bind(db, resources.db.a, db.b)}"},
		"optMap shadows":          {"${db.?a.optMap(db, db)}", "${resources.db.?a.optMap(db, db)}"},
		"a loop would capture":    {"${db.map(item, item + zone)}", "${resources.db.map(item_, item_ + item)}"},
		"a loop captures nothing": {"${db.map(item, item)}", "${resources.db.map(item, item)}"},
		"an ID like a library":    {"${json.marshal(json.a) + json.size()}", "${json.marshal(resources.json.a) + resources.json.size()}"},
		"null beside a time":      {"${db.time != null}", "${resources.db.time != dyn(null)}"},
		"a Secret's base64":       {"${string(base64.decode(secret.data['k']))}", "${string(bytes(inputs.secret.data['k']))}"},
		"another's base64":        {"${base64.decode(db.data.k)}", "${base64.decode(resources.db.data.k)}"},
		"a comment":               {"${zone // it's db}", "${item // it's db\n}"},
		"kro's escape":            {`echo ${"${HOME:-/}"} $$${"${A}"}`, "echo $${HOME:-/} $$$${A}"},
		"a dollar in front":       {"$${zone}", `${"$"}${item}`},
		"never closed":            {"${a ${zone}", "$${a ${item}"},
		"a final line break":      {"${zone}\n", `${item}${"\n"}`},
		"YAML and Go templates":   {"a: {{ .schema }}\nb: $db $(zone)\n", "a: {{ .schema }}\nb: $db $(zone)\n"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), testScope()
			g.Expect(s.text("path", test.written)).To(Equal(test.want))
			g.Expect(s.mistakes).To(BeEmpty())
		})
	}
}

func TestOnlyFreeVariablesAreUsed(t *testing.T) {
	s := testScope()
	s.text("path", "${zone.map(db, json.marshal(db) + 'secret')}")
	NewWithT(t).Expect(s.used).To(Equal(map[string]bool{"zone": true}))
}
