package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	reviewTimeout = 10 * time.Second
	// grantMemory spares most scrapes their reviews, and carries them through a short outage of the API server.
	grantMemory = time.Minute
)

// reviewers ask the API server who a caller is and what they may do. controller-runtime's filter for this links 190
// more packages, gRPC and OpenTelemetry among them, which every manager would keep in memory.
type reviewers struct {
	tokens authenticationclient.TokenReviewInterface
	access authorizationclient.SubjectAccessReviewInterface
	grants *cache.Expiring
}

// authorisedOnly lets through the requests whose bearer token has the right to their URL.
func authorisedOnly(config *rest.Config, client *http.Client) (metricsserver.Filter, error) {
	authentication, authenticationErr := authenticationclient.NewForConfigAndClient(config, client)
	authorization, authorizationErr := authorizationclient.NewForConfigAndClient(config, client)
	if err := errors.Join(authenticationErr, authorizationErr); err != nil {
		return nil, err
	}
	r := reviewers{authentication.TokenReviews(), authorization.SubjectAccessReviews(), cache.NewExpiring()}
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			code, err := r.judge(request)
			if code == http.StatusOK {
				next.ServeHTTP(w, request)
				return
			}
			if err != nil {
				log.Error(err, "Cannot review a request for metrics")
			}
			http.Error(w, http.StatusText(code), code)
		}), nil
	}, nil
}

// judge returns the status code that a request deserves.
func (r reviewers) judge(request *http.Request) (int, error) {
	credentials := strings.Fields(request.Header.Get("Authorization"))
	if len(credentials) != 2 || !strings.EqualFold(credentials[0], "Bearer") {
		return http.StatusUnauthorized, nil
	}
	grant := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", credentials[1], request.Method, request.URL.Path))
	if _, granted := r.grants.Get(grant); granted {
		return http.StatusOK, nil
	}
	ctx, cancel := context.WithTimeout(request.Context(), reviewTimeout)
	defer cancel()
	identity, err := r.tokens.Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: credentials[1]}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}

	user := identity.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: strings.ToLower(request.Method), Path: request.URL.Path},
	}
	for key, values := range user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	verdict, err := r.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !verdict.Status.Allowed {
		return http.StatusForbidden, nil
	}
	r.grants.Set(grant, nil, grantMemory)
	return http.StatusOK, nil
}
