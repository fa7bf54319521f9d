package vcenter

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

type tag struct{ category, name string }

// tagger manages tags through the REST endpoint, the only way that the simulator offers.
// Server.building guards it.
type tagger struct {
	manager *tags.Manager
	// ids holds the ID of each tag, and under an empty name that of its category.
	ids map[tag]string
}

// inProcess hands requests straight to a handler.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	t.handler.ServeHTTP(answer, request)
	response := answer.Result()
	response.Request = request
	return response, nil
}

func newTagger(ctx context.Context, endpoints http.Handler) (*tagger, error) {
	client := rest.NewClient(&vim25.Client{Client: soap.NewClient(&url.URL{Scheme: "https", Host: "vcenter.invalid"}, false)})
	client.Transport = inProcess{endpoints}
	if err := client.Login(ctx, url.UserPassword(Username, Password)); err != nil {
		return nil, fmt.Errorf("log in to manage tags: %w", err)
	}
	return &tagger{manager: tags.NewManager(client), ids: map[tag]string{}}, nil
}

// set creates a tag if need be, and attaches it to an object or detaches it.
func (t *tagger) set(ctx context.Context, name tag, object types.ManagedObjectReference, attached bool) error {
	id, err := t.ensure(ctx, name)
	if err != nil {
		return fmt.Errorf("create tag %s: %w", name.name, err)
	}
	if attached {
		return t.manager.AttachTag(ctx, id, object)
	}
	return t.manager.DetachTag(ctx, id, object)
}

func (t *tagger) ensure(ctx context.Context, name tag) (_ string, err error) {
	category := tag{category: name.category}
	if t.ids[category] == "" {
		if t.ids[category], err = t.manager.CreateCategory(ctx, &tags.Category{Name: name.category, Cardinality: "SINGLE"}); err != nil {
			return "", err
		}
	}
	if t.ids[name] == "" {
		t.ids[name], err = t.manager.CreateTag(ctx, &tags.Tag{Name: name.name, CategoryID: t.ids[category]})
	}
	return t.ids[name], err
}
