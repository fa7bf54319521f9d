package steps

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestUnknownVariablesAreBadInputButInShellText(t *testing.T) {
	for text, want := range map[string]string{
		`{"cel": "'${NAMESPACE}' != '$${OTHER}'"}`:                               "<nil>",
		`{"object": {"labels": {"${KEY}": "a"}}}`:                                "${KEY}",
		`{"merge": {"spec": {"template": {"server": "${SERVER}"}}}}`:             "${SERVER}",
		`{"merge": {"preKubeadmCommands": ["echo ${HOME}"]}}`:                    "<nil>",
		`{"json": [{"path": "/spec/preKubeadmCommands/-", "value": "${PATH}"}]}`: "<nil>",
		`{"manifest": "a: ${HOME}"}`:                                             "<nil>",
		`{"manifest": "a: ${NAMESPCE}"}`:                                         `did you mean "NAMESPACE"`,
	} {
		var tree any
		if err := json.Unmarshal([]byte(text), &tree); err != nil {
			t.Fatal(err)
		}
		err := unknownVariable(cloud.Variables{"NAMESPACE": "a"}, tree, false)
		if !strings.Contains(fmt.Sprint(err), want) || err != nil && result.BlameOf(err) != result.BlameInput {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
