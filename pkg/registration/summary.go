package registration

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// precedence orders the managers' states. The one that comes last decides a Registration's Ready.
var precedence = []string{
	k8s.ReasonOutOfScope, k8s.ReasonStarting, k8s.ReasonRunning, k8s.ReasonReleasing,
	k8s.ReasonLoadFailed, k8s.ReasonWatchFailed, k8s.ReasonTerminating,
}

var problemReasons = []string{k8s.ReasonFieldDropped, k8s.ReasonMissingRights, k8s.ReasonWriteRefused}

// summarize derives the conditions, the driver and the controllers from the managers' entries alone, so that every
// manager arrives at the same status.
func summarize(status *v1.RegistrationStatus) {
	status.Conditions, status.Driver, status.Controllers = slices.Clone(status.Conditions), "", nil
	problems := map[string]string{}
	for _, m := range status.Managers {
		status.Driver = cmp.Or(status.Driver, m.Driver)
		status.Controllers = append(status.Controllers, m.Controllers...)
		for _, problem := range m.Problems {
			problems[problem.Reason] = cmp.Or(problems[problem.Reason], problem.Message)
		}
	}
	slices.Sort(status.Controllers)
	status.Controllers = slices.Compact(status.Controllers)

	ready := metav1.Condition{
		Type:    k8s.ConditionReady,
		Status:  metav1.ConditionFalse,
		Reason:  k8s.ReasonUnmanaged,
		Message: "no running manager selects this CRD: check its labels against --crd-selector",
	}
	if len(status.Managers) > 0 {
		deciding := slices.MaxFunc(status.Managers, func(a, b v1.ManagerStatus) int {
			return cmp.Compare(slices.Index(precedence, a.State), slices.Index(precedence, b.State))
		})
		ready.Reason, ready.Message = deciding.State, deciding.Message
	}
	if ready.Reason == k8s.ReasonRunning {
		ready.Status = metav1.ConditionTrue
	}
	for _, reason := range problemReasons {
		if message, has := problems[reason]; has {
			ready.Message = strings.TrimPrefix(ready.Message+"; "+reason+": "+message, "; ")
		}
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	for _, reason := range problemReasons {
		if message, has := problems[reason]; has {
			meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: reason, Status: metav1.ConditionTrue, Reason: reason, Message: message})
		} else {
			meta.RemoveStatusCondition(&status.Conditions, reason)
		}
	}
}
