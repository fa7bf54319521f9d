package recorder

// share replaces each part of a decoded value with the equal part of its former version, and says whether all of it is equal.
// Most writes change little, so a history takes a fraction of the memory. It modifies value, and never former.
func share(value, former any) (shared any, equal bool) {
	switch value := value.(type) {
	case map[string]any:
		old, ok := former.(map[string]any)
		equal = ok && len(old) == len(value)
		for name, field := range value {
			was, had := old[name]
			var same bool
			value[name], same = share(field, was)
			equal = equal && had && same
		}
	case []any:
		old, ok := former.([]any)
		equal = ok && len(old) == len(value)
		for i := range min(len(value), len(old)) {
			var same bool
			value[i], same = share(value[i], old[i])
			equal = equal && same
		}
	default:
		equal = value == former
	}
	if equal {
		return former, true
	}
	return value, false
}
