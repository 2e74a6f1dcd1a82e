package target

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: main
contexts:
- {name: main, context: {cluster: c, user: u}}
clusters:
- {name: c, cluster: {server: "https://127.0.0.1:1"}}
users:
- {name: u, user: {token: hunter2}}
`

func TestKubeconfigs(t *testing.T) {
	with := func(from, to string) string { return strings.Replace(kubeconfig, from, to, 1) }
	const accepted = "https://127.0.0.1:1 hunter2"
	tests := map[string]struct{ text, want string }{
		"plain":                {kubeconfig, accepted},
		"saved on Windows":     {"\uFEFF" + strings.ReplaceAll(kubeconfig, "\n", "\r\n"), accepted},
		"UTF-16":               {"\xff\xfe" + strings.Join(strings.Split(kubeconfig, ""), "\x00") + "\x00", accepted},
		"no current-context":   {with("current-context: main\n", ""), accepted},
		"two contexts, no say": {with("current-context: main\ncontexts:\n", "contexts:\n- {name: other, context: {cluster: c}}\n"), `must be one of ["main" "other"]`},
		"a wrong context":      {with("current-context: main", "current-context: mine"), `must be one of ["main"]`},
		"no server":            {with("cluster: c,", "cluster: d,"), `no server for the cluster "d"`},
		"empty":                {"", "no context"},
		"encoded twice":        {base64.StdEncoding.EncodeToString([]byte(kubeconfig)), "not a kubeconfig"},
		"a misplaced token":    {with("{token: hunter2}", "hunter2"), "not a kubeconfig"},
		"too long":             {kubeconfig + strings.Repeat("#", maxKubeconfigBytes), "the limit is 262144"},
		"a proxy's password":   {with("{server:", "{proxy-url: 'htp://bob:hunter2@127.0.0.1:2', server:"), "no http, https or socks5 URL"},
		"a server's password":  {with("https://", "https://bob:hunter2 @"), "is no URL"},
		"an exec plugin":       {with("token: hunter2", "exec: {command: hunter2}"), "exec plugin"},
		"an unused plugin":     {kubeconfig + "- {name: other, user: {exec: {command: x}}}", "exec plugin"},
		"an auth-provider":     {with("token: hunter2", "auth-provider: {name: oidc}"), "auth-provider"},
		"a token file":         {with("token:", "tokenFile:"), "file path in tokenFile"},
		"a certificate file":   {with("token:", "client-certificate:"), "file path in client-certificate"},
		"a key file":           {with("token:", "client-key:"), "file path in client-certificate or client-key"},
		"an authority file":    {with("{server:", "{certificate-authority: ca.crt, server:"), "file path in certificate-authority"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			config, err := parseKubeconfig([]byte(test.text))
			got := fmt.Sprint(err)
			if err == nil {
				got = config.Host + " " + config.BearerToken
			} else if strings.Contains(got, "hunter2") {
				t.Errorf("%q quotes the kubeconfig", got)
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTheKeyOfAKubeconfig(t *testing.T) {
	for _, test := range []struct{ has, key, want string }{
		{has: "value kubeconfig", want: "value"},
		{has: "kubeconfig other", want: "kubeconfig"},
		{has: "value other", key: "other", want: "other"},
		{has: "value", key: "other", want: "the Secret a/b has no key other; its keys are [value]"},
		{has: "config", want: "the Secret a/b has no key value or kubeconfig; its keys are [config]"},
	} {
		secret := &corev1.Secret{Data: map[string][]byte{}}
		for key := range strings.FieldsSeq(test.has) {
			secret.Data[key] = []byte(key)
		}
		text, err := kubeconfigIn(secret, v1.KubeconfigSecretRef{Namespace: "a", Name: "b", Key: test.key})
		if err != nil {
			text = []byte(err.Error())
		}
		if !strings.HasPrefix(string(text), test.want) {
			t.Errorf("%+v: got %q", test, text)
		}
	}
}
