package expr

import "fmt"

// Suggest returns `; did you mean "x"?` to follow the news that name is unknown, or nothing if no name is close.
func Suggest(name string, known []string) string {
	if guess := nearest(name, known); guess != "" {
		return fmt.Sprintf("; did you mean %q?", guess)
	}
	return ""
}
