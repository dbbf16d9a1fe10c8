package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

func partitionProperties(p *catalog.Partition) []map[string]string {
	if p == nil {
		return nil
	}
	return []map[string]string{p.Properties, p.Storage.SerdeProperties}
}

func holds(all []map[string]string, key, digest string) bool {
	return slices.ContainsFunc(all, func(properties map[string]string) bool { return properties[key] == digest })
}

// checkLostSecrets says where an action takes away the last copy of a secret.
func checkLostSecrets(a *plan.Action) {
	var spec []map[string]string
	if a.Applied != nil {
		spec = propertiesOf(a.Applied.Spec)
	}
	undeclared := map[string]bool{} // by the key of each that is lost
	check := func(before, after []map[string]string) {
		for _, properties := range before {
			for key, digest := range properties {
				if isSealed(digest) && !holds(after, key, digest) && !holds(propertiesOf(a.After), key, digest) {
					undeclared[key] = undeclared[key] || !holds(spec, key, digest)
				}
			}
		}
	}
	check(propertiesOf(a.Before), nil)
	for _, change := range a.Partitions {
		check(partitionProperties(change.Before), partitionProperties(change.After))
	}
	for _, key := range slices.Sorted(maps.Keys(undeclared)) {
		text := fmt.Sprintf("skep keeps no secrets: a rollback can bring property %q back only if its value is given in a variable such as %ssecret.", key, config.EnvPrefix)
		if undeclared[key] {
			a.Hazards = append(a.Hazards, plan.Hazard{Name: "irreversible", Effect: text, SafeWay: "Make sure that the value is kept elsewhere."})
		} else {
			a.Note(text)
		}
	}
}

// leaveOutUnknown has an action do without the secrets that this run was not given, which is a hazard.
func (v *vault) leaveOutUnknown(a *plan.Action) {
	unknown := map[string]bool{}
	// It leaves after as it is, because partitions share their maps.
	known := func(before, after map[string]string) map[string]string {
		for key, digest := range after {
			if !isSealed(digest) {
				continue
			} else if _, ok := v.reveal(key, digest); ok {
				continue
			}
			if unknown[key], after = true, maps.Clone(after); before[key] != "" {
				after[key] = before[key]
			} else {
				delete(after, key)
			}
		}
		return after
	}
	leaveOut := func(before, after *catalog.Partition) {
		if before = cmp.Or(before, &catalog.Partition{}); after != nil {
			after.Properties, after.Storage.SerdeProperties = known(before.Properties, after.Properties), known(before.Storage.SerdeProperties, after.Storage.SerdeProperties)
		}
	}
	if before, t := orEmpty(a.Before.Table), a.After.Table; t != nil {
		t.Properties, t.Storage.SerdeProperties = known(before.Properties, t.Properties), known(before.Storage.SerdeProperties, t.Storage.SerdeProperties)
	} else if d := a.After.Database; d != nil {
		d.Properties = known(cmp.Or(a.Before.Database, &catalog.Database{}).Properties, d.Properties)
	}
	if a.Remains != nil {
		for _, p := range a.Remains.Partitions {
			leaveOut(nil, p)
		}
	}
	for _, change := range a.Partitions {
		if a.Remains != nil {
			leaveOut(nil, change.Before) // a copy of one of those
		}
		leaveOut(change.Before, change.After)
	}
	for _, key := range slices.Sorted(maps.Keys(unknown)) {
		a.Hazards = append(a.Hazards, plan.Hazard{
			Name: "irreversible", Effect: fmt.Sprintf("skep keeps no secrets, so property %q cannot get its old value back.", key),
			SafeWay: fmt.Sprintf("Give the old value in a variable such as %ssecret.", config.EnvPrefix),
		})
	}
}
