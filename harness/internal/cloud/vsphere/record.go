package vsphere

import (
	"regexp"
	"slices"
	"strings"
)

// lookups are the prefixes of the calls with which a client finds objects, follows tasks and checks
// its session. They outnumber all others many times over, and are recorded only when they fail or are asked for.
var lookups = []string{
	"Retrieve", "Find", "PbmRetrieve", "PbmQuery", "GET ", "POST cis/session get",
	"CreatePropertyCollector", "DestroyPropertyCollector", "CreateFilter", "DestroyPropertyFilter",
	"WaitForUpdates", "CancelWaitForUpdates", "CreateContainerView", "DestroyView",
}

func isLookup(method string) bool {
	return slices.ContainsFunc(lookups, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}

var (
	mutation = regexp.MustCompile(`_Task$|^(Create|Destroy|Shutdown|Mark|Unregister)|^(POST|PUT|PATCH|DELETE) `)
	// A REST call is a POST even if it only lists.
	noMutation = regexp.MustCompile(` list-|cis/session`)
)

// Mutates implements cloud.Mutator. In supervisor mode every call is VM Operator's.
func (c *instance) Mutates(method string) bool {
	return c.operator.Load() == nil && mutation.MatchString(method) && !noMutation.MatchString(method) && !isLookup(method)
}
