package folder

import "regexp"

var leftover = regexp.MustCompile(`(?i)(~|#|\.(bak|orig|rej|swp|tmp)|(^|/)(Thumbs\.db|desktop\.ini)|:Zone\.Identifier)$`)

// IsLeftover reports whether a file is one that editors, merges and Windows leave beside another. Such a copy of a
// template would render its objects again, and one of a hook would run the old code too.
func IsLeftover(name string) bool { return leftover.MatchString(name) }
