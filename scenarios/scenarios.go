// Package scenarios embeds the catalogue, one folder an area.
package scenarios

import "embed"

// FS holds AREA/NAME.yaml.
//
//go:embed */*.yaml
var FS embed.FS
