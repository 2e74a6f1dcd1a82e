package controlplane

import (
	"errors"

	"github.com/crd-registrar/registrar/internal/controlplane/lifeline"
)

// Process is a program that runs beside a plane and never outlives it.
type Process = lifeline.Process

// StartProcess runs a program until it or the plane is stopped. Its output goes to a log.
func (p *Plane) StartProcess(program string, args ...string) (*Process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, errors.New("the control plane has stopped")
	}
	process, err := p.workspace.Start(lifeline.Command{Program: program, Args: args})
	if err != nil {
		return nil, err
	}
	p.processes = append(p.processes, process)
	return process, nil
}
