package openstack

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	identityPath = "/identity/v3"
	domainID     = "default"
	tokenLife    = time.Hour
)

func keystoneID() string { return strings.ReplaceAll(uuid.NewString(), "-", "") }

func (c *Cloud) identityRoutes() []rest.Route {
	const tokens = " " + identityPath + "/auth/tokens"
	return []rest.Route{
		{Name: "CreateToken", Pattern: "POST" + tokens, Handle: c.createToken, Public: true},
		{Name: "GetToken", Pattern: "GET" + tokens, Handle: c.getToken},
	}
}

// member is a user or a project, which has an ID, or a name within a domain.
type member struct {
	resource
	Domain resource `json:"domain"`
}

func (m member) is(id, name string) bool {
	return m.ID == id || m.ID == "" && m.Name == name && (m.Domain.ID == domainID || m.Domain.Name == Domain)
}

type token struct {
	Methods   []string  `json:"methods"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at"`
	User      member    `json:"user"`
	Project   member    `json:"project"`
	Catalog   []service `json:"catalog"`
}

type service struct {
	resource
	Type      string     `json:"type"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	Interface string `json:"interface"`
	Region    string `json:"region"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
}

func (c *Cloud) catalog() (services []service) {
	for _, s := range [][3]string{
		{"keystone", "identity", identityPath}, {"nova", "compute", computePath}, {"neutron", "network", networkPath}, {"glance", "image", imagePath},
		{"cinder", "block-storage", volumePath}, {"octavia", "load-balancer", balancerPath},
	} {
		services = append(services, service{resource{s[0], s[0]}, s[1], []endpoint{{"public", Region, Region, c.url + s[2]}, {"internal", Region, Region, c.url + s[2]}}})
	}
	return services
}

func (c *Cloud) createToken(r *rest.Request) (rest.Reply, error) {
	var body struct {
		Auth struct {
			Identity struct {
				Methods  []string
				Password struct {
					User struct {
						member
						Password string
					}
				}
			}
			Scope struct{ Project *member }
		}
	}
	if err := r.Decode(&body); err != nil {
		return rest.Reply{}, err
	}
	methods, user, project := body.Auth.Identity.Methods, body.Auth.Identity.Password.User, body.Auth.Scope.Project
	switch {
	case !slices.Equal(methods, []string{"password"}):
		return rest.Reply{}, rest.Unmodelled("authentication by %q, only by password", methods)
	case project == nil:
		return rest.Reply{}, rest.Unmodelled("tokens that are not scoped to a project")
	case !user.is(c.userID, User) || user.Password != c.password || !project.is(c.projectID, Project):
		return rest.Reply{}, rest.Errorf(http.StatusUnauthorized, "Unauthorized", "the user, the password or the project is wrong")
	}
	id, now, domain := rand.Text(), c.session.Now().UTC().Truncate(time.Second), resource{domainID, Domain}
	t := token{methods, now, now.Add(tokenLife), member{resource{c.userID, User}, domain}, member{resource{c.projectID, Project}, domain}, c.catalog()}
	c.tokens.Store(id, t)
	return t.reply(http.StatusCreated, id)
}

func (c *Cloud) getToken(r *rest.Request) (rest.Reply, error) {
	id := r.Header.Get("X-Subject-Token")
	if t, ok := c.token(id); ok {
		return t.reply(http.StatusOK, id)
	}
	return rest.Reply{}, rest.Errorf(http.StatusNotFound, "TokenNotFound", "the token could not be found")
}

func (t token) reply(status int, id string) (rest.Reply, error) {
	return rest.Reply{Status: status, Header: http.Header{"X-Subject-Token": {id}}, Body: map[string]token{"token": t}}, nil
}

func (c *Cloud) token(id string) (t token, valid bool) {
	stored, _ := c.tokens.Load(id)
	t, _ = stored.(token)
	return t, c.session.Now().Before(t.ExpiresAt)
}

func (c *Cloud) authorized(r *http.Request) bool {
	_, valid := c.token(r.Header.Get("X-Auth-Token"))
	return valid
}

func (c *Cloud) user(r *http.Request) string {
	t, _ := c.token(r.Header.Get("X-Auth-Token"))
	return t.User.Name
}
