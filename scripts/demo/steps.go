package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

var managedLabel = k8s.Profile("").ManagedLabel()

// The new field, as a patch for each of the CRD, the Blueprint and the WebApp.
const (
	greeting        = "Good morning"
	declareGreeting = `[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/greeting",
		"value": {"type": "string", "default": "Hello"}}]`
	useGreeting = `[{"op": "add", "path": "/spec/resources/0/template/spec/template/spec/containers/0/env",
		"value": [{"name": "GREETING", "value": "${self.spec.greeting}"}]}]`
	setGreeting = `[{"op": "add", "path": "/spec/greeting", "value": "` + greeting + `"}]`
)

func (d *demo) installCRD(ctx context.Context) (string, error) {
	delete(d.crd.Labels, managedLabel)
	if err := errors.Join(d.client.Create(ctx, &d.crd), d.client.Create(ctx, &d.blueprint)); err != nil {
		return "", err
	}
	err := d.awaitObject(ctx, "the CRD", &d.crd, func() error {
		if !apihelpers.IsCRDConditionTrue(&d.crd, apiextensionsv1.Established) {
			return errors.New("it is not established")
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	if err := d.checkAbsent(ctx, &d.registration); err != nil {
		return "", err
	}
	return fmt.Sprintf("Installed the CRD %s and its Blueprint. Without the label, it has no controllers.", d.crd.Name), nil
}

func (d *demo) labelCRD(ctx context.Context) (string, error) {
	label := client.MergeFrom(d.crd.DeepCopy())
	metav1.SetMetaDataLabel(&d.crd.ObjectMeta, managedLabel, "true")
	if err := d.client.Patch(ctx, &d.crd, label); err != nil {
		return "", err
	}
	if err := d.awaitRegistration(ctx); err != nil {
		return "", err
	}
	controllers := d.registration.Status.Controllers
	if len(controllers) != 3 {
		return "", fmt.Errorf("the Registration lists the controllers %q, not three", controllers)
	}
	return fmt.Sprintf("Labelled it %s=true. Its Registration is Running: %s.", managedLabel, strings.Join(controllers, ", ")), nil
}

func (d *demo) createWebApp(ctx context.Context) (string, error) {
	// Discovery can lag behind an established CRD.
	err := d.await(ctx, "WebApps to be served", func(ctx context.Context) error { return d.client.Create(ctx, &d.webApp) })
	if err != nil {
		return "", err
	}
	url, err := d.awaitWebApp(ctx)
	if err != nil {
		return "", err
	}
	if err := errors.Join(d.refresh(ctx, &d.deployment), d.refresh(ctx, &d.service)); err != nil {
		return "", err
	}
	if url != "http://"+d.service.Spec.ClusterIP {
		return "", fmt.Errorf("status.url is %q, but the Service is at %s", url, d.service.Spec.ClusterIP)
	}
	return fmt.Sprintf("Created the WebApp %s. It is Ready, with a Deployment (%d/%d available) and a Service at %s.",
		d.webApp.GetName(), d.deployment.Status.AvailableReplicas, *d.deployment.Spec.Replicas, url), nil
}

func (d *demo) addField(ctx context.Context) (string, error) {
	if err := d.patch(ctx, &d.crd, declareGreeting); err != nil {
		return "", err
	}
	if err := d.awaitRegistration(ctx); err != nil {
		return "", err
	}
	if err := d.patch(ctx, &d.blueprint, useGreeting); err != nil {
		return "", err
	}
	err := d.awaitObject(ctx, "the Blueprint", &d.blueprint, func() error {
		status := d.blueprint.Status
		return checkReady(status.Conditions, k8s.ReasonCompiled, status.ObservedGeneration, d.blueprint.Generation)
	})
	if err != nil {
		return "", err
	}
	// The API server refuses the field until it too has loaded the schema.
	err = d.await(ctx, "spec.greeting to be accepted", func(ctx context.Context) error { return d.patch(ctx, &d.webApp, setGreeting) })
	if err != nil {
		return "", err
	}
	if _, err := d.awaitWebApp(ctx); err != nil {
		return "", err
	}
	if err := d.refresh(ctx, &d.deployment); err != nil {
		return "", err
	}
	if env := d.deployment.Spec.Template.Spec.Containers[0].Env; !slices.Contains(env, corev1.EnvVar{Name: "GREETING", Value: greeting}) {
		return "", fmt.Errorf("the WebApp is Ready, but its Deployment has the environment %v", env)
	}
	return fmt.Sprintf("Added spec.greeting to the CRD and the Blueprint. The Deployment has GREETING=%q, and the manager is still process %d.",
		greeting, d.manager.PID()), nil
}

func (d *demo) deleteCRD(ctx context.Context) (string, error) {
	if err := d.client.Delete(ctx, &d.crd); err != nil {
		return "", err
	}
	err := d.await(ctx, "the CRD and its Registration to go", func(ctx context.Context) error {
		return errors.Join(d.checkAbsent(ctx, &d.crd), d.checkAbsent(ctx, &d.registration))
	})
	if err != nil {
		return "", err
	}
	// With the manager stopped, no deletion can still be on its way.
	if err := d.manager.Stop(); err != nil {
		return "", fmt.Errorf("stop the manager: %w", err)
	}
	for _, child := range []client.Object{&d.deployment, &d.service} {
		uid := child.GetUID()
		if err := d.refresh(ctx, child); err != nil {
			return "", err
		}
		// A real cluster's garbage collector would follow an owner reference.
		if child.GetUID() != uid || child.GetDeletionTimestamp() != nil || len(child.GetOwnerReferences()) > 0 {
			return "", fmt.Errorf("%T %s was replaced, is being deleted or has an owner reference", child, child.GetName())
		}
	}
	return "Deleted the CRD. The WebApp went with it; its Deployment and Service are still there, with the same UIDs.", nil
}

func (d *demo) patch(ctx context.Context, obj client.Object, jsonPatch string) error {
	return d.client.Patch(ctx, obj, client.RawPatch(types.JSONPatchType, []byte(jsonPatch)))
}

func (d *demo) awaitRegistration(ctx context.Context) error {
	return d.awaitObject(ctx, "the Registration", &d.registration, func() error {
		status := d.registration.Status
		return checkReady(status.Conditions, k8s.ReasonRunning, status.ObservedCRDGeneration, d.crd.Generation)
	})
}

// awaitWebApp returns status.url once the WebApp is Ready.
func (d *demo) awaitWebApp(ctx context.Context) (string, error) {
	var webApp struct {
		Status struct {
			URL                string             `json:"url"`
			ObservedGeneration int64              `json:"observedGeneration"`
			Conditions         []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	err := d.awaitObject(ctx, "the WebApp", &d.webApp, func() error {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.webApp.Object, &webApp); err != nil {
			return err
		}
		return checkReady(webApp.Status.Conditions, k8s.ReasonUpToDate, webApp.Status.ObservedGeneration, d.webApp.GetGeneration())
	})
	return webApp.Status.URL, err
}
