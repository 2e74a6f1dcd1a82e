package render

import (
	"context"
	"errors"
	"fmt"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

var (
	// ErrNotInstalled is what a Cluster's error wraps for a kind that it does not serve.
	ErrNotInstalled = errors.New("the kind is not installed")
	// ErrDuplicate is wrapped by the error for two resources or items with the same group, kind, namespace and name.
	ErrDuplicate = errors.New("two resources ask for the same child")
)

// IsMistake reports whether err is the fault of the Blueprint or the object, so that retrying cannot help.
func IsMistake(err error) bool { return errors.As(err, new(mistakeError)) }

type mistakeError struct{ error }

func (e mistakeError) Unwrap() error { return e.error }

// clusterError carries a Cluster's error through the expression that needed its answer.
type clusterError struct{ error }

func askFailed(path string, err error) error {
	return clusterError{fmt.Errorf("%s: %w", path, err)}
}

// classify prepares an error for the caller.
func classify(ctx context.Context, err error) error {
	if failed, ok := errors.AsType[clusterError](err); ok {
		return failed.error
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return mistakeError{err}
}

func unresolvedf(cause expr.Cause, format string, args ...any) *expr.UnresolvedError {
	return &expr.UnresolvedError{Cause: cause, Err: fmt.Errorf(format, args...)}
}

// waitMessage tells a value that is yet to come from a mistake. A missing input or kind needs someone to act.
func waitMessage(what, id string, err error) string {
	if expr.Unresolved(err).Cause == expr.NotFound {
		return err.Error()
	}
	return fmt.Sprintf("%s %s waits for a value: %v", what, id, err)
}

func reasonOf(unresolved *expr.UnresolvedError) string {
	switch unresolved.Cause {
	case expr.NotFound:
		return k8s.ReasonDependencyNotFound
	case expr.AwaitsInput:
		return k8s.ReasonDependencyNotReady
	default:
		return ""
	}
}
