package modules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/watch"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// settings says which settings a module's runner has. Hooks change that from other goroutines.
type settings struct {
	mu    sync.Mutex
	state settingsState
}

type settingsState struct {
	loaded bool
	// config is the last that was looked at, and may be nil.
	config *v1.ModuleConfig
	// refusal says why that one's settings are not those in effect.
	refusal error
	good    *versioned
}

// versioned are settings in one version of a module's schema.
type versioned struct {
	Version  int32                 `json:"version,omitempty"`
	Settings *runtime.RawExtension `json:"settings,omitempty"`
}

func (s *settings) get() settingsState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *settings) set(state settingsState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = state
}

func (s *settings) lastGood() *versioned { return s.get().good }

func (s *settings) forget() { s.set(settingsState{}) }

func resourceVersionOf(config *v1.ModuleConfig) string {
	if config == nil {
		return ""
	}
	return config.ResourceVersion
}

// loadSettings gives the runner the config's settings or else the last good ones, and fails only if there are neither.
// The defaults are no way out: they could prune.
func (w *worker) loadSettings(ctx context.Context, config *v1.ModuleConfig) error {
	state := w.settings.get()
	seen := resourceVersionOf(config) == resourceVersionOf(state.config) || watch.Newer(resourceVersionOf(state.config), resourceVersionOf(config))
	if state.loaded && state.good != nil && seen {
		return nil
	}
	// These come first, since a rule may compare the new settings with the old.
	if state.good == nil {
		stored, err := w.vault.load(ctx)
		if err != nil {
			return err
		}
		if stored != nil && w.applySettings(ctx, *stored) == nil {
			state.good = stored
		}
	}
	var wanted versioned
	if config != nil && config.Spec.Settings != nil {
		wanted = versioned{config.Spec.Version, config.Spec.Settings}
	}
	switch {
	case resourceVersionOf(config) != recalledVersion:
		if state.refusal = w.applySettings(ctx, wanted); state.refusal == nil {
			state.good = &wanted
		}
	case state.good == nil:
		state.refusal = errors.New("its settings went with the CRD of ModuleConfigs; create its ModuleConfig again")
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	state.loaded, state.config = true, config
	if w.settings.set(state); state.good == nil {
		return settingsError{state.refusal}
	}
	return nil
}

func (w *worker) applySettings(ctx context.Context, given versioned) error {
	var tree values.Tree
	if given.Settings != nil {
		if err := utiljson.Unmarshal(given.Settings.Raw, &tree); err != nil {
			return fmt.Errorf("spec.settings: %w", err)
		}
	}
	version := int(given.Version)
	if err := w.Values.CheckVersion(version); err != nil {
		if len(tree) > 0 {
			return fmt.Errorf("spec.version: %w", err)
		}
		version, tree = w.Values.Version(), nil
	}
	return w.runner.ApplySettings(ctx, version, tree)
}

// saveSettings stores what a hook has made of the settings. It never overwrites an edit that the hook has not seen.
func (w *worker) saveSettings(ctx context.Context, version int, tree values.Tree) error {
	state := w.settings.get()
	if state.refusal != nil {
		return errors.New("the ModuleConfig has invalid settings, which must be mended first")
	}
	raw, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	saved := versioned{Version: int32(version), Settings: &runtime.RawExtension{Raw: raw}}
	client := w.controller.cluster.Own.ModuleConfigs()
	config := &v1.ModuleConfig{ObjectMeta: metav1.ObjectMeta{Name: w.Name}, Spec: withSettings(v1.ModuleConfigSpec{}, saved)}
	if state.config == nil {
		config, err = client.Create(ctx, config, metav1.CreateOptions{FieldManager: k8s.FieldManager})
	} else {
		// The cached copy lacks kubectl's annotation, so an update would erase that.
		patch, _ := json.Marshal([]patchOperation{
			{"replace", "/metadata/resourceVersion", state.config.ResourceVersion},
			{"add", "/spec", withSettings(state.config.Spec, saved)},
		}) // They are JSON already.
		config, err = client.Patch(ctx, w.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: k8s.FieldManager})
	}
	if err != nil {
		return fmt.Errorf("write the ModuleConfig: %w", err)
	}
	w.settings.set(settingsState{loaded: true, config: config, good: &saved})
	w.controller.configs.Put(watch.Trimmed[*v1.ModuleConfig](config))
	return nil
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func withSettings(spec v1.ModuleConfigSpec, settings versioned) v1.ModuleConfigSpec {
	spec.Version, spec.Settings = settings.Version, settings.Settings
	return spec
}
