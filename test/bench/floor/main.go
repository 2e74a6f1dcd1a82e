// Command floor is no controller. It makes the four writes that each of the benchmark's objects needs, 20 at a time,
// and so shows how much of a contender's time is the API server's.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
)

const (
	finalizers = `{"metadata":{"finalizers":["bench.example.com/finalizer","bench.example.com/deletion-defender"]}}`
	child      = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q},"data":{"color":"red"}}`
	status     = `{"status":{"observedGeneration":1,"conditions":[{"type":"Ready","status":"True","reason":"UpToDate","message":"","lastTransitionTime":%q}]}}`
)

func main() {
	flags := flag.NewFlagSet("floor", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "Path of a kubeconfig.")
	kinds, objects := flags.Int("kinds", 1, "The number of kinds."), flags.Int("objects", 1, "The number of objects of each.")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		log.Fatal(err)
	}
	config.QPS = -1
	client := discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient()

	ctx := signals.SetupSignalHandler()
	var writers errgroup.Group
	writers.SetLimit(20)
	for kind := range *kinds {
		for object := range *objects {
			writers.Go(func() error { return write(ctx, client, kind, object) })
		}
	}
	if err := writers.Wait(); err != nil {
		log.Fatal(err)
	}
	<-ctx.Done() // The benchmark reads its figures from the live process.
}

func write(ctx context.Context, client rest.Interface, kind, index int) error {
	name := fmt.Sprintf("k%d-o%d", kind, index)
	object := fmt.Sprintf("/apis/bench.example.com/v1/namespaces/default/k%dthings/%s", kind, name)
	configMap := "/api/v1/namespaces/default/configmaps/" + name
	for _, w := range []struct {
		how        types.PatchType
		path, body string
	}{
		{types.MergePatchType, object, finalizers},
		{types.ApplyPatchType, configMap + "-a", fmt.Sprintf(child, name+"-a")},
		{types.ApplyPatchType, configMap + "-b", fmt.Sprintf(child, name+"-b")},
		{types.MergePatchType, object + "/status", fmt.Sprintf(status, time.Now().UTC().Format(time.RFC3339))},
	} {
		if _, err := client.Patch(w.how).AbsPath(w.path).Param("fieldManager", "floor").Param("fieldValidation", "Ignore").Body([]byte(w.body)).DoRaw(ctx); err != nil {
			return fmt.Errorf("%s: %w", w.path, err)
		}
	}
	return nil
}
