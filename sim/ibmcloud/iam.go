package ibmcloud

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	accountID = "simulated0account"
	// signature ends every token. Clients read a token's claims without verifying it.
	signature     = ".c2ltdWxhdGVk"
	tokenLifetime = 3600
)

func (c *Cloud) iamRoutes() []rest.Route {
	return []rest.Route{{Name: "GetToken", Pattern: "POST iam/identity/token", Handle: c.getToken, Public: true}}
}

// getToken exchanges any API key for a token.
func (c *Cloud) getToken(r *rest.Request) (rest.Reply, error) {
	form, err := url.ParseQuery(r.Text())
	if err != nil || form.Get("apikey") == "" {
		return rest.Reply{}, invalid("the form has no apikey")
	}
	now := c.clock.Now().Unix()
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"account":{"bss":%q},"iat":%d,"exp":%d}`, accountID, now, now+tokenLifetime)
	return rest.OK(struct {
		AccessToken string `json:"access_token"`
		TokenType   string `json:"token_type"`
		ExpiresIn   int64  `json:"expires_in"`
		Expiration  int64  `json:"expiration"`
	}{encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims) + signature, "Bearer", tokenLifetime, now + tokenLifetime})
}

func authorized(r *http.Request) bool {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return ok && strings.HasSuffix(token, signature)
}

func crn(service, location, tail string) string {
	return "crn:v1:bluemix:public:" + service + ":" + location + ":a/" + accountID + ":" + tail
}
