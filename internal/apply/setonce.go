package apply

import (
	"slices"
	"strconv"
)

// withoutField removes the field at names from value. An item of a list becomes nil, so that the others keep their places.
func withoutField(value any, names []string) {
	name, last := names[0], len(names) == 1
	switch value := value.(type) {
	case map[string]any:
		if last {
			delete(value, name)
		} else {
			withoutField(value[name], names[1:])
		}
	case []any:
		if i, found := position(name, value); found && last {
			value[i] = nil
		} else if found {
			withoutField(value[i], names[1:])
		}
	}
}

// inherit sets the field at names in wanted to its value in live, if live has it and wanted has its parent.
func inherit(wanted, live any, names []string) {
	name, last := names[0], len(names) == 1
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		if value, has := fields[name]; has && last {
			wanted[name] = value
		} else if has {
			inherit(wanted[name], value, names[1:])
		}
	case []any:
		items, _ := live.([]any)
		i, found := position(name, wanted)
		if !found {
			return
		}
		switch at := counterpart(wanted[i], i, items); {
		case at < 0:
		case last:
			wanted[i] = items[at]
		default:
			inherit(wanted[i], items[at], names[1:])
		}
	}
}

func position(name string, list []any) (int, bool) {
	i, err := strconv.Atoi(name)
	return i, err == nil && i >= 0 && i < len(list)
}

// counterpart finds an item by its name if it has one, since others may have put a sidecar before it. It gives -1 for none.
func counterpart(item any, at int, live []any) int {
	nameOf := func(item any) string {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return name
	}
	if name := nameOf(item); name != "" {
		return slices.IndexFunc(live, func(other any) bool { return nameOf(other) == name })
	}
	if at < len(live) {
		return at
	}
	return -1
}
