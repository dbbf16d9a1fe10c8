package config

import "testing"

func TestCanonicalValues(t *testing.T) {
	for _, c := range []struct{ keyType, text, want string }{
		{"int", "+07", "7"}, {"tinyint", "128", ""}, {"int", "1.5", ""}, {"string", " 07", " 07"}, {"string", "", ""},
		{"date", "2026-1-2", "2026-01-02"}, {"boolean", "TRUE", "true"}, {"varchar(2)", "abc", ""},
		{"decimal(4,2)", "010.50", "10.5"}, {"decimal(4,2)", "-.5", "-0.5"}, {"decimal(4,2)", "-0.0", "0"},
		{"decimal(4,2)", "10", "10"}, {"decimal(4,2)", "100", ""}, {"decimal(4,2)", ".", ""},
		{"int", "__HIVE_DEFAULT_PARTITION__", "__HIVE_DEFAULT_PARTITION__"},
	} {
		if got, ok := canonicalValue(c.keyType, c.text); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s %q gives %q, %v", c.keyType, c.text, got, ok)
		}
	}
}
