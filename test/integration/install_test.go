package integration

import (
	"testing"
)

// It changes Registrar's own CRD, so it runs alone.
func TestOurOwnCRDsAreUpgradedButNeverNarrowed(t *testing.T) {
	w := alone(t)
	const ourSpec = "spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	crd := w.at(crds, "", "blueprints.registrar.dev")
	crd.patch(`[{op: add, path: /` + ourSpec + `/fromALaterRelease, value: {type: string}}]`)
	kept := crd.untouched()
	o := w.start(settings{})
	w.install(definition{}).awaitLoaded()
	o.stop()
	kept()

	crd.patch(`[{op: remove, path: /` + ourSpec + `/fromALaterRelease}, {op: remove, path: /` + ourSpec + `/adoption}]`)
	w.start(settings{})
	crd.awaitField(ourSpec+"/adoption/type", "string")
}
