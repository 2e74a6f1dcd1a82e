package app

import (
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const probeTimeout = 30 * time.Second

// probedManager serves the probes itself, since controller-runtime has only one path for readiness.
type probedManager struct {
	manager.Manager
	ready healthz.Handler
}

// withProbes serves /healthz, and readiness at /readyz and at alias, if that is not empty.
func withProbes(mgr manager.Manager, address, alias string) (manager.Manager, error) {
	if address == "" || address == "0" {
		return mgr, nil
	}
	probed := &probedManager{Manager: mgr, ready: healthz.Handler{Checks: map[string]healthz.Checker{}}}
	alive := &healthz.Handler{Checks: map[string]healthz.Checker{"ping": healthz.Ping}}
	mux := http.NewServeMux()
	for path, handler := range map[string]http.Handler{"/healthz": alive, "/readyz": &probed.ready, alias: &probed.ready} {
		if path != "" {
			mux.Handle(path, http.StripPrefix(path, handler))
			mux.Handle(path+"/", http.StripPrefix(path, handler))
		}
	}
	return probed, mgr.Add(&manager.Server{Name: "health probe", Server: &http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: probeTimeout}})
}

// AddReadyzCheck must be called before Start.
func (m *probedManager) AddReadyzCheck(name string, check healthz.Checker) error {
	m.ready.Checks[name] = check
	return nil
}
