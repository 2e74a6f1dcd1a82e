package render

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// finishSecret moves a Secret's stringData into data. The server would do the same, but then the applied
// fields would never match the stored ones, and a key that is no longer wanted would stay.
func (r *run) finishSecret(path string, child *Child) error {
	secret := child.Object.Object
	noteSecrets(&r.secrets, child.Object, true, nil)
	if r.isPlaceholder(secret["data"]) || r.isPlaceholder(secret["stringData"]) {
		if secret["stringData"] != nil && !r.isPlaceholder(secret["data"]) {
			secret["data"] = secret["stringData"]
		}
		delete(secret, "stringData")
		return nil
	}
	data, err := stringMap(path, secret, "data")
	stringData, stringDataErr := stringMap(path, secret, "stringData")
	// A map that is wholly computed from a Secret may have its values for keys.
	secretKeys := slices.Contains(child.Sensitive, "/data")
	if err = cmp.Or(err, stringDataErr); err != nil {
		if secretKeys {
			return expr.Errorf(path, "data and stringData must be maps of strings")
		}
		return err
	}
	delete(secret, "stringData")
	for key, value := range stringData {
		if text, _ := value.(string); !r.isPlaceholder(text) {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key], child.stringKeys = value, append(child.stringKeys, key)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	if !secretKeys {
		for key := range data {
			child.Sensitive = append(child.Sensitive, child.Resource.Pointer([]string{"data", key}))
		}
	}
	return nil
}

// renameStringDataInTrail has a Secret's Trail follow finishSecret's move.
func (c *Child) renameStringDataInTrail() {
	if c.Resource.IsSecret() {
		c.Trail.Rename("/stringData", "/data")
	}
}

// reachesMetadata finds the metadata that the compiler cannot, inside a value that is wholly computed from a Secret.
func reachesMetadata(names []string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if reachesMetadata(append(names, name), field) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return reachesMetadata(append(names, "*"), item) })
	}
	return compile.IsMetadata(names)
}
