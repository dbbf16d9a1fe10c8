package hive

import (
	"slices"
	"testing"

	"skep/providers"
)

func TestCallsForGrantsOnColumns(t *testing.T) {
	for authorizer, want := range map[string]int{
		"SQL":                      2 + 1 + 1, // the tables, the sample, and one survey
		"RangerHivePolicyProvider": 2 + 1 + 2*3,
	} {
		f := &fake{answer: func(string, string) record { return record{0: []record{{grantAuthorizer: authorizer}}} }}
		m := f.open(t, Options{Addresses: []string{"a"}})
		for range 2 {
			grants, err := m.Grants(t.Context(), someTable, []string{"x", "y", "z"})
			if err != nil || (len(grants) > 0) != (authorizer == "SQL") {
				t.Errorf("%s: got %v, %v", authorizer, grants, err)
			}
		}
		if got := len(slices.DeleteFunc(f.calls, func(call string) bool { return call != "a list_privileges" })); got != want {
			t.Errorf("%s: %d calls, want %d", authorizer, got, want)
		}
	}
}

func TestMetastoreThatShowsNoGrants(t *testing.T) {
	f := &fake{answer: func(string, string) record {
		return record{1: record{1: "Metastore Authorization api invocation for remote metastore is disabled in this configuration."}}
	}}
	_, err := f.open(t, Options{Addresses: []string{"a"}}).Grants(t.Context(), someTable, nil)
	is(t, err, providers.ErrUnsupported)
}
