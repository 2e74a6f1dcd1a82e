package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"

	"github.com/xdg-go/scram"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type secretKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// password is a Secret's value. Its version shows a change without putting a hash of it in the object's status.
type password struct{ text, version string }

// readPassword returns the zero value if the Secret or the key is missing.
func readPassword(ctx context.Context, secrets client.Reader, namespace string, ref secretKey) (password, error) {
	var secret corev1.Secret
	if err := secrets.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &secret); client.IgnoreNotFound(err) != nil {
		return password{}, fmt.Errorf("read the Secret %s: %w", ref.Name, err)
	}
	if len(secret.Data[ref.Key]) == 0 {
		return password{}, nil
	}
	return password{string(secret.Data[ref.Key]), ref.Name + "/" + ref.Key + "@" + secret.ResourceVersion}, nil
}

// verifier is what the server stores of a password. Sending that keeps the password out of the server's log, and it
// has no character that needs escaping in SQL.
func (p password) verifier() (string, error) {
	hasher, err := scram.SHA256.NewClient("", p.text, "")
	if err != nil {
		// PostgreSQL too takes a password as it is if it cannot be normalised.
		if hasher, err = scram.SHA256.NewClientUnprepped("", p.text, ""); err != nil {
			return "", err
		}
	}
	factors := scram.KeyFactors{Salt: rand.Text(), Iters: 4096}
	keys, err := hasher.GetStoredCredentialsWithError(factors)
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", factors.Iters, encode([]byte(factors.Salt)), encode(keys.StoredKey), encode(keys.ServerKey)), err
}
