package adopt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skep/config"
	"skep/plan"
)

// Every block is loaded again before it is used, so that whatever the language
// cannot hold exactly is found here and not by a later plan.

func checkDatabase(d config.Database) error {
	d.Address, d.Cluster = "database.d", ""
	back, err := d.Draft(numbered()).ReadBack()
	if err != nil {
		return err
	}
	return sameImage(plan.Image{Database: d.Database}, plan.Image{Database: back.Databases[0].Database}, d.SensitiveKeys)
}

func checkTable(t config.Table) error {
	t.Address, t.Cluster = blockType(t)+".d.t", ""
	back, err := t.Draft(numbered()).ReadBack()
	if err != nil {
		return err
	}
	return sameImage(imageOf(t), imageOf(back.Tables[0]), t.SensitiveKeys)
}

func imageOf(t config.Table) plan.Image {
	return plan.Image{Table: t.Table, Constraints: t.Constraints}
}

func blockType(t config.Table) string {
	if t.Table.IsView() {
		return "view"
	}
	return "table"
}

func numbered() config.Naming {
	count := 0
	return func(string) string {
		count++
		return "v" + strconv.Itoa(count)
	}
}

func sameImage(want, got plan.Image, secrets []string) error {
	for _, c := range plan.Compare(want, got, nil) {
		if !strings.HasSuffix(c.Field, "properties") || !slices.Contains(secrets, c.Name) {
			return fmt.Errorf("its %s cannot be written exactly", strings.TrimSpace(c.Field+" "+c.Name))
		}
	}
	return nil
}
