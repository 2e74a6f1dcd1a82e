// Package crds embeds the generated definitions of Registrar's own API.
package crds

import "embed"

// Files holds one CustomResourceDefinition per file.
//
//go:embed *.yaml
var Files embed.FS
