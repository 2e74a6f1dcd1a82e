package values

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// Definition is what a module's author says of its values.
type Definition struct {
	Static    Tree
	Schemas   Schemas
	Converter Converter
	// ConversionTimeout limits each step of a conversion. Zero means one second.
	ConversionTimeout time.Duration
}

// Version is the latest version of the settings.
func (d Definition) Version() int { return max(1, d.Converter.latest, d.Schemas.version) }

// Convert returns a copy of the settings in the latest version, which is never nil. Version 0 is read as 1.
func (d Definition) Convert(ctx context.Context, version int, settings map[string]any) (Tree, error) {
	switch {
	case version < 0:
		return nil, fmt.Errorf("the settings cannot have version %d", version)
	case version > d.Version():
		return nil, fmt.Errorf("the settings have version %d, and the latest that the module knows is %d", version, d.Version())
	}
	tree, err := Normalize(settings)
	if err == nil {
		tree, err = d.Converter.convert(ctx, d.ConversionTimeout, max(version, 1), tree)
	}
	if err == nil && tree == nil {
		tree = Tree{}
	}
	return tree, err
}

// CheckVersion judges the spec.version of a ModuleConfig that has settings.
func (d Definition) CheckVersion(version int) error {
	switch latest := d.Version(); {
	case version < 1:
		return fmt.Errorf("is required with spec.settings, and starts at 1; the latest is %d", latest)
	case version > latest:
		return fmt.Errorf("version %d is newer than the module, whose latest is %d", version, latest)
	}
	return nil
}

// Values returns the values for converted settings, before any hook's patch.
func (d Definition) Values(settings Tree) Tree {
	return withDefaults(d.Schemas.values, Merge(withDefaults(d.Schemas.settings, d.Static), settings))
}

// checkSettings lays settings over the defaults first, since the module will run with those. Old may be nil.
func (d Definition) checkSettings(settings, old Tree) error {
	defaults := withDefaults(d.Schemas.settings, nil)
	if old != nil {
		old = Merge(defaults, old)
	}
	if err := check(d.Schemas.settings, Merge(defaults, settings), old); err != nil {
		return fmt.Errorf("invalid settings: %w", err)
	}
	return nil
}

// State is a module's settings and values at one moment. It never changes, and its methods return copies.
type State struct {
	definition *Definition
	settings   Tree // nil until some are given
	patches    history
	values     Tree
}

// Given returns the settings as they were given, converted.
func (s *State) Given() Tree { return Copy(s.settings) }

// Settings returns the settings with their defaults.
func (s *State) Settings() Tree { return withDefaults(s.definition.Schemas.settings, s.settings) }

// Values returns the final values.
func (s *State) Values() Tree { return Copy(s.values) }

// SettingsChecksum is that of Given.
func (s *State) SettingsChecksum() string { return Checksum(s.Given()) }

// ValuesChecksum is that of Values.
func (s *State) ValuesChecksum() string { return Checksum(s.values) }

// Equal reports whether two states have the same settings and values.
func (s *State) Equal(other *State) bool {
	return s == other || reflect.DeepEqual(s.values, other.values) && reflect.DeepEqual(s.Given(), other.Given())
}

// CheckForRendering names the values that x-required-for-helm asks for in vain.
func (s *State) CheckForRendering() error {
	return checkForRendering(s.definition.Schemas.values, s.values)
}

// WithSettings returns the state under other settings. A violation of the schema is an InvalidError.
func (s *State) WithSettings(ctx context.Context, version int, settings map[string]any) (*State, error) {
	converted, err := s.definition.Convert(ctx, version, settings)
	if err != nil {
		return nil, err
	}
	return s.withConverted(converted)
}

func (s *State) withConverted(settings Tree) (*State, error) {
	if err := s.definition.checkSettings(settings, s.settings); err != nil {
		return nil, err
	}
	return &State{s.definition, settings, s.patches, s.patches.replay(s.definition.Values(settings))}, nil
}

// WithPatches returns the state after a patch of the settings and then one of the values, or s if they change nothing.
func (s *State) WithPatches(ofSettings, ofValues []Operation) (*State, error) {
	settings, _, err := history{}.patch(s.settings, ofSettings)
	if err == nil && !reflect.DeepEqual(settings, s.Given()) {
		s, err = s.withConverted(settings)
	}
	if err != nil {
		return nil, fmt.Errorf("patch the settings: %w", err)
	}
	values, patches, err := s.patches.patch(s.values, ofValues)
	if err == nil && reflect.DeepEqual(values, s.values) {
		return s, nil
	}
	if err == nil {
		err = check(s.definition.Schemas.values, values, s.values)
	}
	if err != nil {
		return nil, fmt.Errorf("patch the values: %w", err)
	}
	patches = patches.withoutIdleRemovals(func() Tree { return s.definition.Values(s.settings) })
	return &State{s.definition, s.settings, patches, values}, nil
}

// WithoutPatches returns the state as if no hook had patched the values.
func (s *State) WithoutPatches() *State {
	return &State{s.definition, s.settings, nil, s.definition.Values(s.settings)}
}

// Store holds a module's present State. Readers never wait.
type Store struct {
	writing sync.Mutex
	state   atomic.Pointer[State]
}

// NewStore starts without settings.
func NewStore(definition Definition) *Store {
	store := &Store{}
	store.state.Store(&State{definition: &definition, values: definition.Values(nil)})
	return store
}

// State returns the present state.
func (s *Store) State() *State { return s.state.Load() }

// Update replaces the state with what change makes of it, unless that fails.
func (s *Store) Update(change func(*State) (*State, error)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	next, err := change(s.State())
	if err == nil {
		s.state.Store(next)
	}
	return err
}
