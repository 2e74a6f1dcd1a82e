package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
)

// ownAgent marks the benchmark's own requests, which are not counted. The control plane's stand-in for nodes has it too.
const ownAgent = "local-control-plane"

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, users: [admin]}, {level: None}]`

// audit counts a contender's requests as the API server has logged them.
type audit struct {
	path   string
	offset int64
	tally  tally
}

// tally leaves out Leases, whose renewals go by the clock.
type tally struct {
	requests, writes, watches int
	// reads are those within one namespace, of an object or a list.
	reads int
}

func (a tally) minus(b tally) tally {
	return tally{a.requests - b.requests, a.writes - b.writes, a.watches - b.watches, a.reads - b.reads}
}

func (a *audit) flags(dir string) (map[string]string, error) {
	policy := filepath.Join(dir, "policy.yaml")
	flags := map[string]string{"audit-policy-file": policy, "audit-log-path": a.path, "audit-log-maxsize": "100000"}
	return flags, os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

// count returns the sum of all requests so far.
func (a *audit) count() (tally, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return a.tally, err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return a.tally, err
	}
	news, err := io.ReadAll(file)
	if err != nil {
		return a.tally, err
	}
	news = news[:bytes.LastIndexByte(news, '\n')+1]
	a.offset += int64(len(news))
	for line := range bytes.Lines(news) {
		if err := a.tally.add(line); err != nil {
			return a.tally, err
		}
	}
	return a.tally, nil
}

func (a *tally) add(line []byte) error {
	var event struct {
		Stage, Verb, UserAgent string
		ObjectRef              struct{ Resource, Namespace string }
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return err
	}
	// A watch is logged at its start and at its end.
	if event.UserAgent == ownAgent || event.ObjectRef.Resource == "leases" || (event.Verb == "watch") != (event.Stage == "ResponseStarted") {
		return nil
	}
	a.requests++
	switch isRead := event.Verb == "get" || event.Verb == "list"; {
	case event.Verb == "watch":
		a.watches++
	case isRead && event.ObjectRef.Namespace != "" && event.ObjectRef.Resource != "namespaces":
		a.reads++
	case !isRead:
		a.writes++
	}
	return nil
}
