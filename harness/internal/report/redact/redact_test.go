package redact

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

const pemKey = "-----BEGIN RSA PRIVATE KEY-----\nhunter22\nhunter22\n-----END RSA PRIVATE KEY-----"

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func TestTextRemovesWhatLooksLikeACredential(t *testing.T) {
	for in, want := range map[string]string{
		"a " + pemKey + " b":                                        "a [redacted] b",
		`k="-----BEGIN PRIVATE KEY-----\nhunter22" cut`:             `k="[redacted]" cut`,
		"Authorization: Bearer abc":                                 "Authorization: Bearer [redacted]",
		`"Authorization":["Basic dTpw"]`:                            `"Authorization":["Basic [redacted]"]`,
		"got eyJhbGciOi.eyJzdWIi.c2ln here":                         "got [redacted] here",
		"https://admin:p@ss@127.0.0.1/sdk":                          "https://admin:[redacted]@127.0.0.1/sdk",
		`password="a \" b" user="u"`:                                `password="[redacted]" user="u"`,
		`body="{\"access_token\":\"abc\",\"n\":1}"`:                 `body="{\"access_token\":\"[redacted]\",\"n\":1}"`,
		"IBMCLOUD_APIKEY=abc next":                                  "IBMCLOUD_APIKEY=[redacted] next",
		"a clientSecret=abc":                                        "a clientSecret=[redacted]",
		"OS_CLIENT_SECRET=abc\n--client-secret abc":                 "OS_CLIENT_SECRET=[redacted]\n--client-secret [redacted]",
		"kubeadm join --token abc --v 2":                            "kubeadm join --token [redacted] --v 2",
		"--id=https://admin:CANARY@vc.invalid x":                    "--id=https://admin:[redacted]@vc.invalid x",
		"https://administrator@vsphere.local:abc@vc/sdk":            "https://administrator@vsphere.local:[redacted]@vc/sdk",
		"redis://:abc@db https://u:a/b+c@vc":                        "redis://:[redacted]@db https://u:[redacted]@vc",
		"https://ghp_0123456789abcdefghij@git.invalid":              "https://[redacted]@git.invalid",
		"GOVC_URL=admin:abc@vc.invalid/sdk":                         "GOVC_URL=admin:[redacted]@vc.invalid/sdk",
		`{"a":"https://h:443/m/@v","b":"c@d"} manager:v1@sha256:ab`: `{"a":"https://h:443/m/@v","b":"c@d"} manager:v1@sha256:ab`,
		"OS_APPLICATION_CREDENTIAL_SECRET=abc":                      "OS_APPLICATION_CREDENTIAL_SECRET=[redacted]",
		`{"applicationCredentialSecret":"abc","adminPass":"d"}`:     `{"applicationCredentialSecret":"[redacted]","adminPass":"[redacted]"}`,
		"auth:\n  application_credential_secret: a b\n  id: 1":      "auth:\n  application_credential_secret: [redacted]\n  id: 1",
		`yaml="auth:\n  password: a b\n  id: 1" n=1`:                `yaml="auth:\n  password: [redacted]\n  id: 1" n=1`,
		"bad application_credential_secret: abc here":               "bad application_credential_secret: [redacted] here",
		"{username: u, password: abc}":                              "{username: u, password: [redacted]}",
		"got {User:u Password:abc} map[secret:d]":                   "got {User:u Password:[redacted]} map[secret:[redacted]]",
		`{"msg":"token=abc\" bypass=on"}`:                           `{"msg":"token=[redacted]\" bypass=on"}`,
		"failed to get token: connection refused\nnext\n":           "failed to get token: connection refused\nnext\n",
		`Secret="ns/web-ca" secretName=web`:                         `Secret="ns/web-ca" secretName=web`,
	} {
		if got := Text(in, []string{""}); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
		if again := Text(want, nil); again != want {
			t.Errorf("redacted twice, %q becomes %q", want, again)
		}
	}
}

func TestACredentialThatWasFoundGoesWhereItHasNoShape(t *testing.T) {
	found := Find("--url=https://u:first%21one@vc\n--password=second-one\nclouds:\n  application_credential_secret: third-one\n--token=short")
	if got := Text("first!one second-one third-one short", found); got != "[redacted] [redacted] [redacted] short" {
		t.Errorf("found %q, and got %q", found, got)
	}
}

func TestAFileOfManifestsLosesItsSecrets(t *testing.T) {
	if got := YAML("kind: Cluster\n---\nkind: Secret\ndata:\n  a: b\n"); got != "kind: Cluster\n---\n"+Mark {
		t.Errorf("got %q", got)
	}
}

func TestGivenValuesGoInEveryEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = byte('!' + random.IntN(94))
		}
		return string(b)
	}
	for range 200 {
		secret := word(8 + random.IntN(20))
		for _, form := range []string{secret, url.QueryEscape(secret), encode(secret)} {
			if got := Text("< "+form+" >", []string{secret[:4], secret}); got != "< "+Mark+" >" {
				t.Fatalf("%q as %q became %q", secret, form, got)
			}
		}
		if within := encode(word(random.IntN(9)) + secret + word(random.IntN(9))); !strings.Contains(Text(within, []string{secret}), Mark) {
			t.Fatalf("%q survived in %q", secret, within)
		}
	}
}

func TestObject(t *testing.T) {
	file := func(content string) string {
		quoted, _ := json.Marshal(content)
		return `{"spec":{"files":[{"content":` + string(quoted) + `}]}}`
	}
	for in, want := range map[string]string{
		`{"items":[{"data":{"a":"x"},"kind":"Secret","stringData":{"b":"y"}}]}`:     `{"items":[{"data":{"a":"[redacted]"},"kind":"Secret","stringData":{"b":"[redacted]"}}]}`,
		`{"annotations":{"a":"b","` + lastApplied + `":"x"}}`:                       `{"annotations":{"a":"b"}}`,
		`{"passwd":"x","pinToken":12,"client-key-data":"x"}`:                        `{"client-key-data":"[redacted]","passwd":"[redacted]","pinToken":"[redacted]"}`,
		`{"application_credential_secret":"x","url":"https://u:x@h"}`:               `{"application_credential_secret":"[redacted]","url":"https://u:[redacted]@h"}`,
		`{"env":[{"name":"VSPHERE_PASSWORD","value":"x"}]}`:                         `{"env":[{"name":"VSPHERE_PASSWORD","value":"[redacted]"}]}`,
		`{"data":{"a":"b"},"dataSecretName":"web","mountToken":true}`:               "",
		file("failed to get token: refused"):                                        "",
		file(encode("nothing to hide")):                                             "",
		file("user: u\n- password: x y\n  token: |\n    abc\n    def\n  port: 1\n"): file("user: u\n- password: [redacted]\n  token: [redacted]\n  port: 1\n"),
		file("key:\n" + pemKey):                                                     file("key:\n" + Mark),
		file("join abcdef.0123456789abcdef"):                                        file("join " + Mark),
		file("kind: Secret\nstringData:\n  a: b"):                                   file(Mark),
		file(encode(pemKey)):                                                        file(Mark),
		file(encode("\x1f\x8bcompressed")):                                          file(Mark),
	} {
		var object map[string]any
		if err := json.Unmarshal([]byte(in), &object); err != nil {
			t.Fatal(err)
		}
		if want == "" {
			want = in
		}
		before, _ := json.Marshal(object)
		if got, _ := json.Marshal(Object(object)); string(got) != want {
			t.Errorf("Object(%s)\n got %s\nwant %s", in, got, want)
		}
		if after, _ := json.Marshal(object); string(after) != string(before) {
			t.Errorf("Object changed its argument to %s", after)
		}
	}
}
