package export

import (
	"slices"

	"skep/config"
	"skep/plan"
	"skep/providers"
)

// surplus lists the generations that go once one more is published. One that
// has been rolled back takes no published one's place.
func surplus(b config.Export, survey providers.Survey, pinned func() (plan.Needs, error)) (ids []string, err error) {
	newer, newerPublished := 1, 1
	for _, g := range slices.Backward(survey.Generations) {
		if !g.Used {
			continue
		}
		old := newer >= b.Keep
		if newer++; g.Published {
			old = newerPublished >= b.Keep
			newerPublished++
		}
		if !old || g.Precious {
			continue
		}
		needs, err := pinned()
		if err != nil {
			return nil, err
		}
		if !(Receipt{b.Target, b.Table, g.ID}).NeededBy(needs) {
			ids = append(ids, g.ID)
		}
	}
	return ids, nil
}
