package run

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

// vault swaps secret property values for digests, so that the differ can
// compare them and no plan, state or journal holds them. Only memory has the way back.
type vault struct {
	mutex sync.RWMutex
	// keys are the properties that are sensitive in the configuration or the state.
	keys    map[string]bool
	digests map[[2]string]string // by key and value
	values  map[string]string    // by digest
	// offered are the secrets that the user has given this run.
	offered []string
}

// sealRounds makes guessing a password from its digest slow.
const sealRounds = 20_000

func newVault(cfg *config.Config) *vault {
	v := &vault{keys: map[string]bool{}, digests: map[[2]string]string{}, values: map[string]string{}}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, config.EnvPrefix) {
			v.offered = append(v.offered, value)
		}
	}
	v.learn(cfg)
	return v
}

// learn seals what is declared, and so learns its values, which a saved plan needs.
func (v *vault) learn(cfg *config.Config) {
	v.offered = append(v.offered, cfg.Secrets...)
	for _, t := range cfg.Tables {
		v.declare(t.SensitiveKeys, t.Table.Properties, t.Table.Storage.SerdeProperties)
	}
	for _, d := range cfg.Databases {
		v.declare(d.SensitiveKeys, d.Database.Properties)
	}
}

func (v *vault) declare(sensitive []string, all ...map[string]string) {
	for _, key := range sensitive {
		v.keys[key] = true
	}
	for _, properties := range all {
		v.seal(properties)
	}
}

func (v *vault) learnKeys(applied plan.Applied) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for _, record := range applied {
		for _, properties := range propertiesOf(record.Spec) {
			for key, value := range properties {
				if isSealed(value) {
					v.keys[key] = true
				}
			}
		}
	}
}

func propertiesOf(image plan.Image) []map[string]string {
	if t := image.Table; t != nil {
		return []map[string]string{t.Properties, t.Storage.SerdeProperties}
	} else if d := image.Database; d != nil {
		return []map[string]string{d.Properties}
	}
	return nil
}

func isSealed(value string) bool { return strings.HasPrefix(value, catalog.SealPrefix) }

// seal returns properties with digests for secrets: the same map if it has none.
func (v *vault) seal(properties map[string]string) map[string]string {
	var sealed map[string]string
	for key, value := range properties {
		v.mutex.RLock()
		sensitive := v.keys[key]
		v.mutex.RUnlock()
		if value == "" || isSealed(value) || !sensitive && !catalog.LooksLikeCredential(key, value) {
			continue
		}
		if sealed == nil {
			sealed = maps.Clone(properties)
		}
		sealed[key] = v.digest(key, value)
	}
	if sealed == nil {
		return properties
	}
	return sealed
}

func (v *vault) digest(key, value string) string {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	digest, known := v.digests[[2]string{key, value}]
	if !known {
		sum, _ := pbkdf2.Key(sha256.New, value, []byte("skep property "+key), sealRounds, 16) // fails only for a bad length
		digest = fmt.Sprintf("%s%x", catalog.SealPrefix, sum)
		v.digests[[2]string{key, value}], v.values[digest] = digest, value
	}
	return digest
}

// reveal returns the value behind a digest, if this run has met it.
func (v *vault) reveal(key, digest string) (string, bool) {
	if value, ok := v.offer(key, digest); ok {
		return value, true
	}
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	value, ok := v.values[digest]
	return value, ok
}

// offer is reveal for the secrets that the user has given.
func (v *vault) offer(key, digest string) (string, bool) {
	at := slices.IndexFunc(v.offered, func(value string) bool { return v.digest(key, value) == digest })
	if at < 0 {
		return "", false
	}
	return v.offered[at], true
}

func (v *vault) unseal(properties map[string]string) (map[string]string, error) {
	plain := properties
	for key, digest := range properties {
		if !isSealed(digest) {
			continue
		}
		plain = maps.Clone(plain)
		var ok bool
		if plain[key], ok = v.reveal(key, digest); !ok {
			return nil, fmt.Errorf("skep keeps no secrets, and was not given the value of property %q: set it in a variable such as %ssecret", key, config.EnvPrefix)
		}
	}
	return plain, nil
}

// Reveal returns the value of a property that this run has read, secret or not.
func (r *Run) Reveal(key, value string) string {
	if isSealed(value) {
		value, _ = r.vault.reveal(key, value)
	}
	return value
}
