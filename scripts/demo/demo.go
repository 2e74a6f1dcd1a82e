package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	registrarv1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/controlplane"
)

// demo is what the steps share. Each object holds the state in which a step last saw it.
type demo struct {
	*example
	registration registrarv1.Registration
	deployment   appsv1.Deployment
	service      corev1.Service

	plane       *controlplane.Plane
	client      client.Client
	managerPath string
	manager     *controlplane.Process
}

func newDemo(plane *controlplane.Plane, managerPath string, e *example) (*demo, error) {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, apiextensionsv1.AddToScheme, registrarv1.AddToScheme)
	if err := types.AddToScheme(scheme); err != nil {
		return nil, err
	}
	c, err := client.New(plane.Config, client.Options{Scheme: scheme, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, err
	}
	d := &demo{example: e, plane: plane, client: c, managerPath: managerPath}
	d.registration.Name = e.crd.Name
	d.deployment.Name, d.deployment.Namespace = e.webApp.GetName(), e.webApp.GetNamespace()
	d.service.Name, d.service.Namespace = e.webApp.GetName(), e.webApp.GetNamespace()
	return d, nil
}

// play runs the steps. Each acts, checks the result and returns a line that says what it saw.
func (d *demo) play(ctx context.Context) error {
	steps := []func(context.Context) (string, error){
		d.startManager, d.installCRD, d.labelCRD, d.createWebApp, d.addField, d.deleteCRD,
	}
	for i, step := range steps {
		line, err := step(ctx)
		if err != nil {
			return d.explain(ctx, fmt.Errorf("step %d: %w", i+1, err))
		}
		fmt.Printf("%d. %s\n", i+1, line)
	}
	return nil
}

func (d *demo) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case d.manager == nil:
		return err
	}
	return fmt.Errorf("%w%s", err, d.manager.LogTail())
}
