package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/crd-registrar/registrar/internal/affinity"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/ensure"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/overrides"
	"github.com/crd-registrar/registrar/internal/provenance"
	"github.com/crd-registrar/registrar/internal/redact"
)

var recordPointer = "/metadata/annotations/" + jsonpointer.Escape(ensure.Annotation)

// ensure is the last stage, so that the webhook finds nothing left to do.
func (r *run) ensure(ctx context.Context, child *Child) error {
	if r.Ensurers.Empty() {
		// Without a policy, the stage before has told of the child as it is.
		if r.OnSubject != nil && !r.Overrides.Empty() {
			r.tellSubject(child, overrides.SubjectOf(child.Object))
		}
		return nil
	}
	request := ensure.Request{ReadOld: true, Target: r.target(), Reader: r.Beside, Placeholders: r.Placeholders}
	if r.OnSubject != nil {
		request.OnSubject = func(subject overrides.Subject) { r.tellSubject(child, subject) }
	}
	changed, err := applyEnsurers(ctx, r.Ensurers, request, child, &r.secrets, r.manifests.Charge)
	switch {
	case ensure.IsReadFailure(err):
		return clusterError{err}
	case ensure.IsMissing(err):
		return unresolvedf(expr.NotFound, "%w (resource %s)", err, child.Resource.ID)
	case err != nil:
		return fmt.Errorf("%w (resource %s)", err, child.Resource.ID)
	case !changed || !child.Resource.IsSecret():
		return nil
	}
	return r.finishSecret(child.Resource.Template.Path(), child)
}

// tellSubject leaves out what was just told of the same child.
func (r *run) tellSubject(child *Child, subject overrides.Subject) {
	if child.subject == nil || !child.subject.Equal(subject) {
		child.subject = &subject
		r.OnSubject(subject)
	}
}

// EnsurePlain applies Ensurers to what Plain has returned. The object counts as new.
func EnsurePlain(ctx context.Context, child *Child, ensurers *ensure.Set, target affinity.Target, beside ensure.Reader) error {
	_, err := applyEnsurers(ctx, ensurers, ensure.Request{Target: target, Reader: beside}, child, &redact.Secrets{}, func(int) error { return nil })
	return err
}

// ensuring keeps what is known of a child true across the turns of Ensurers.
type ensuring struct {
	child   *Child
	known   *redact.Secrets
	charge  func(bytes int) error
	journal *provenance.Journal
}

func applyEnsurers(ctx context.Context, ensurers *ensure.Set, request ensure.Request, child *Child, known *redact.Secrets, charge func(int) error) (bool, error) {
	e := &ensuring{child: child, known: known, charge: charge}
	request.Object, request.Observe = child.Object, e.observe
	changed, err := ensurers.Apply(ctx, request)
	if failed, is := errors.AsType[*ensure.Error](err); is && !ensure.IsReadFailure(err) && !ensure.IsMissing(err) {
		// An expression may quote the child, whose sensitive fields it knows nothing of.
		noteSecrets(known, child.Object, child.Resource.IsSecret(), child.Sensitive)
		return false, &ensure.Error{Ensurer: failed.Ensurer, Err: redactError(known, failed.Err)}
	}
	if e.journal != nil {
		child.Trail = e.journal.Trail()
	}
	return changed, err
}

func redactError(known *redact.Secrets, err error) error {
	if mistake, is := errors.AsType[*expr.FieldError](err); is {
		return expr.Errorf(mistake.Path, "%s", known.Text(mistake.Err.Error()))
	}
	return errors.New(known.Text(err.Error()))
}

func (e *ensuring) observe(turn ensure.Turn) error {
	child := e.child
	for _, skipped := range turn.Skipped {
		child.Skipped = append(child.Skipped, &ensure.Error{Ensurer: turn.Ensurer, Err: skipped})
	}
	if e.journal == nil {
		child.renameStringDataInTrail()
		e.journal = provenance.Continue(child.Trail)
	}
	// What the rules computed from look-ups, and what they may have copied from the child itself.
	var own redact.Secrets
	own.AddAt(turn.Before, child.Sensitive)
	used := append(own.Distinctive(), turn.Secrets...)
	for _, secret := range turn.Secrets {
		e.known.Add(secret)
	}

	for _, change := range provenance.Diff(turn.Before, turn.After) {
		if change.Pointer == recordPointer {
			continue
		}
		// An edit within a sensitive text, such as a list of flags, leaves it sensitive.
		wasSensitive := change.Op == provenance.Set && slices.ContainsFunc(child.Sensitive, func(p string) bool { return provenance.Within(p, change.Pointer) })
		if err := child.follow(change); err != nil {
			return err
		}
		if wasSensitive {
			child.Sensitive = append(child.Sensitive, change.Pointer)
		}
		e.journal.Record(turn.Ensurer.Author(), change)
		if change.Op == provenance.Set || change.Op == provenance.InsertItem {
			pointer, _ := jsonpointer.New(change.Pointer) // Diff has escaped it.
			value, _, _ := pointer.Get(turn.After)
			if err := e.inspect(change.Pointer, value, used, turn.Secrets); err != nil {
				return err
			}
		}
	}
	return nil
}

// inspect charges for a new value, and marks its parts that hold a Secret's.
func (e *ensuring) inspect(pointer string, value any, secret, lookedUp []string) error {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if err := e.inspect(pointer+"/"+jsonpointer.Escape(name), value[name], secret, lookedUp); err != nil {
				return err
			}
		}
	case []any:
		for i, item := range value {
			if err := e.inspect(fmt.Sprint(pointer, "/", i), item, secret, lookedUp); err != nil {
				return err
			}
		}
	default:
		text := fmt.Sprint(value)
		isIn := func(part string) bool { return strings.Contains(text, part) }
		switch isMetadata := compile.IsMetadata(strings.Split(pointer, "/")[1:]); {
		case !slices.ContainsFunc(secret, isIn):
		case !isMetadata:
			e.child.Sensitive = append(e.child.Sensitive, pointer)
		// The rules have been kept from putting a look-up's value there, so that one is alike by chance.
		case !slices.ContainsFunc(lookedUp, isIn):
			return fmt.Errorf("%s: %s", pointer, compile.SecretInMetadata)
		}
		return e.charge(len(text))
	}
	return nil
}
