package artifact

import (
	"bytes"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
)

// SaveRecord writes the scenario's record, from which `simctl report judge` works out its outcome again.
func (f Folder) SaveRecord(header history.Header, record *history.Record) error {
	if f.Root == "" {
		return nil
	}
	// Most of an object's texts are in each of its versions.
	clean, cleaned := redact.For(f.Secrets), map[string]string{}
	var walk func(value any) any
	walk = func(value any) any {
		switch value := value.(type) {
		case string:
			if _, known := cleaned[value]; !known {
				cleaned[value] = clean(value)
			}
			return cleaned[value]
		case []any:
			for i := range value {
				value[i] = walk(value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = walk(value[key])
			}
		}
		return value
	}
	var file bytes.Buffer
	err := history.Save(&file, header, record, func(line map[string]any) map[string]any { return walk(redact.Object(line)).(map[string]any) })
	if err == nil {
		_, err = f.Write(history.FileName, file.Bytes())
	}
	return err
}
