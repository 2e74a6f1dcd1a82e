package integration

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var jobs = schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}

const migration = `propagate: {labels: [team]}
resources:
- id: migrate
  runOnce: true
  template:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: "migrate:${self.spec.color}"}]}}}`

func finish(job handle) {
	job.w.Helper()
	job.get()
	job.patch(`status: {startTime: "2020-01-01T00:00:00Z", completionTime: "2020-01-01T00:00:01Z", succeeded: 1,
  conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`, "status")
}

// expire is what the end of a Job's time to live does.
func expire(job handle) {
	job.w.Helper()
	job.w.must(job.client.Delete(job.w.ctx, job.name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

func TestARunOnceChildRunsOncePerTemplate(t *testing.T) {
	w := parallel(t)
	o, k := w.blueprinted(settings{}, migration+"\ndeletionPolicy: abandon")
	widget, job := k.create("one", "spec: {color: red}"), w.at(jobs, w.id, "migrate")
	widget.awaitReason("Creating", "has not finished")
	first := job.get().GetUID()
	finish(job)
	widget.awaitReady()
	widget.patch("metadata: {labels: {team: a}}")
	w.equal("the Job after a new label", job.awaitField("metadata/labels/team", "a").GetUID(), first)

	widget.patch("spec: {color: blue}")
	job.awaitField("spec/template/spec/containers/0/image", "migrate:blue")
	widget.awaitReason("Updating", "has not finished")
	finish(job)
	expire(job)
	widget.awaitReady()
	o.stop()
	o = w.start(restless)
	k.awaitResyncs(4)
	w.equal("writes after a restart", o.writes(), "[]")

	k.setBlueprint(strings.Replace(migration, "id: migrate", "id: renamed", 1) + "\nstatus: {color: renamed}")
	widget.awaitField("status/color", "renamed")
	w.must(job.absent())
}

func TestANewObjectOfAnOldNameRunsItsOwnJob(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, migration)
	widget, job := k.create("one", "spec: {color: red}"), w.at(jobs, w.id, "migrate")
	finish(job)
	widget.awaitReady()
	expire(job)
	widget.delete()
	widget.awaitGone()
	k.create("one", "spec: {color: red}").awaitReason("Creating", "has not finished")

	k.setBlueprint(migration + resourceA + "\n  when: ${has(resources.migrate.status.succeeded)}")
	k.blueprint.awaitReason("CompileFailed", "spec.resources[a].when", "use dependsOn")
}
