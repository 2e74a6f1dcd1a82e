package render

import "encoding/base64"

// encodeStringData moves a Secret's stringData into data. The server would do the same, but then the applied
// fields would never match the stored ones, and a key that is no longer wanted would stay.
func encodeStringData(path string, secret map[string]any) error {
	data, err := stringMap(path, secret, "data")
	if err != nil {
		return err
	}
	stringData, err := stringMap(path, secret, "stringData")
	if err != nil {
		return err
	}
	delete(secret, "stringData")
	if data == nil && len(stringData) > 0 {
		data = make(map[string]any, len(stringData))
		secret["data"] = data
	}
	for key, value := range stringData {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return nil
}
