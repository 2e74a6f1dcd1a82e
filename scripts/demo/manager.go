package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
)

func (d *demo) startManager(ctx context.Context) (string, error) {
	probes, err := freeAddress()
	if err != nil {
		return "", err
	}
	d.manager, err = d.plane.StartProcess(d.managerPath,
		"--kubeconfig", d.plane.Kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address="+probes)
	if err != nil {
		return "", err
	}
	err = d.await(ctx, "the manager to be ready", func(ctx context.Context) error { return probe(ctx, "http://"+probes+"/readyz") })
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Started the manager as process %d. It has never heard of a WebApp.", d.manager.PID()), nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func probe(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}
