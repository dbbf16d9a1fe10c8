package plan

import (
	"slices"
	"strings"

	"skep/internal/catalog"
)

// SameConstraint reports whether both say the same. A missing name matches any.
func SameConstraint(a, b catalog.Constraint) bool {
	return a.Kind == b.Kind && (a.Name == "" || b.Name == "" || strings.EqualFold(a.Name, b.Name)) &&
		slices.EqualFunc(a.Columns, b.Columns, strings.EqualFold) && describeConstraint(a) == describeConstraint(b)
}

// ConstraintSet returns a test for the constraints that say the same as one of these.
func ConstraintSet(constraints []catalog.Constraint) func(catalog.Constraint) bool {
	alike := map[string][]catalog.Constraint{}
	for _, c := range constraints {
		text := describeConstraint(c)
		alike[text] = append(alike[text], c)
	}
	return func(c catalog.Constraint) bool { return hasConstraint(alike[describeConstraint(c)], c) }
}

// MissingConstraints returns those of wanted that are not among present.
func MissingConstraints(wanted, present []catalog.Constraint) []catalog.Constraint {
	return slices.DeleteFunc(slices.Clone(wanted), ConstraintSet(present))
}

func hasConstraint(list []catalog.Constraint, c catalog.Constraint) bool {
	return slices.ContainsFunc(list, func(other catalog.Constraint) bool { return SameConstraint(c, other) })
}

// FollowConstraints returns constraints as they stand once a table has gone
// from before to after: renamed with it and its columns, and without those on
// dropped columns.
func FollowConstraints(constraints []catalog.Constraint, before, after *catalog.Table, renames map[string]string) []catalog.Constraint {
	var followed []catalog.Constraint
	for _, c := range constraints {
		whole := true
		follow := func(table *catalog.Name, columns *[]string) {
			if *table != before.Name {
				return
			}
			*table, *columns = after.Name, slices.Clone(*columns)
			for i, name := range *columns {
				name = catalog.Renamed(name, renames)
				(*columns)[i] = name
				whole = whole && (catalog.ColumnIndex(after.Columns(), name) >= 0 || catalog.ColumnIndex(after.PartitionKeys, name) >= 0)
			}
		}
		follow(&c.Table, &c.Columns)
		follow(&c.Parent, &c.ParentColumns)
		if whole {
			followed = append(followed, c)
		}
	}
	return followed
}

// patchConstraints adds the wanted ones to live and removes the unwanted, and
// any that cannot stand beside a wanted one. Others stay.
func patchConstraints(live, wanted, unwanted []catalog.Constraint) []catalog.Constraint {
	missing := MissingConstraints(wanted, live)
	kept := slices.DeleteFunc(slices.Clone(live), func(c catalog.Constraint) bool {
		return !hasConstraint(wanted, c) && (hasConstraint(unwanted, c) ||
			slices.ContainsFunc(missing, func(other catalog.Constraint) bool { return excludes(c, other) }))
	})
	return append(kept, missing...)
}

func excludes(a, b catalog.Constraint) bool {
	return a.Name != "" && strings.EqualFold(a.Name, b.Name) ||
		a.Kind == b.Kind && (a.Kind == catalog.PrimaryKey ||
			a.Kind != catalog.Check && a.Parent == b.Parent && describeNames(a.Columns) == describeNames(b.Columns))
}

func describeConstraint(c catalog.Constraint) string {
	words := []string{strings.ReplaceAll(string(c.Kind), "_", " ")}
	if len(c.Columns) > 0 {
		words = append(words, describeNames(c.Columns))
	}
	if c.Kind == catalog.ForeignKey {
		words = append(words, "references", c.Parent.String(), describeNames(c.ParentColumns))
	}
	if c.Expression != "" {
		words = append(words, strings.TrimSpace(c.Expression))
	}
	for i, set := range []bool{c.Enable, c.Validate, c.Rely} {
		if set {
			words = append(words, []string{"enable", "validate", "rely"}[i])
		}
	}
	return strings.Join(words, " ")
}
