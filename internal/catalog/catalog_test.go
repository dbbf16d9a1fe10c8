package catalog

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var spellings = map[string]string{
	" INTEGER ": "int", "double  Precision": "double", "decimal": "decimal(10,0)", "NUMERIC( 5 )": "decimal(5,0)",
	"Timestamp WITH local time zone": "timestamp with local time zone", "VarChar (20)": "varchar(20)",
	"map< string,\narray<struct<`End` : int, a b:char(1)>>>": "map<string,array<struct<End:int,a b:char(1)>>>",
	"uniontype<int, string>":                                 "uniontype<int,string>",
}

func TestTypeSpellings(t *testing.T) {
	for text, want := range spellings {
		if got, err := ParseType(text); err != nil || got.String() != want || !SameType(text, strings.ToUpper(want)) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestInvalidTypes(t *testing.T) {
	for text, want := range map[string]string{
		"": "expected a type", "long": "not a Hive type", "array<nope": "not a Hive type", "array<int": `expected ">"`,
		"array<int,int>": "one type", "map<int>": "two types", "map<array<int>,int>": "primitive", "varchar": "needs a length",
		"char(256)": "1 to 255", "decimal(5,6)": "0 to 5", "int int": "end of the type", "struct<a:int,A:int>": "two fields",
		"struct<a:int comment 'x'>": "no comments", "struct<>": "a field name", strings.Repeat("array<", 1e6): "nests deeper",
	} {
		if _, err := ParseType(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gives %v", text, err)
		}
	}
}

func FuzzParseType(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := ParseType(text); err == nil {
			if again, err := ParseType(first.String()); err != nil || !reflect.DeepEqual(first, again) {
				t.Errorf("%q is spelt %q, which gives %q, %v", text, first, again, err)
			}
		}
	})
}

func TestLocations(t *testing.T) {
	for _, c := range [][2]string{
		{Qualify("/a//b/", "hdfs://prod"), "hdfs://prod/a/b"}, {Qualify("hdfs:///a", "hdfs://prod"), "hdfs://prod/a"},
		{Qualify("s3a://b", "hdfs://prod"), "s3a://b/"}, {Qualify("FILE:///a%20b", "hdfs://prod"), "file:/a%20b"},
		{Qualify("/t/at=12:/x", "hdfs://prod"), "hdfs://prod/t/at=12:/x"},
		{Parent("hdfs://n/a"), "hdfs://n/"}, {Parent("hdfs://n/"), "hdfs://n/"},
		{Rebase("hdfs://N:8020/t/p", "hdfs://n/t/", "/u"), "/u/p"}, {Rebase("/t_old/p", "/t", "/u"), "/t_old/p"},
		{Rebase("hdfs://other/t", "hdfs://n/t", "/u"), "hdfs://other/t"}, {Rebase("/t", "/", "/u"), "/u/t"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func FuzzLocation(f *testing.F) {
	for _, text := range []string{"hdfs://n:8020/a/../b/", "file:///a b", "/a:/b", "s3a://b", "://00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l := ParseLocation(text)
		if !strings.HasPrefix(l.Path, "/") {
			return
		}
		if again := ParseLocation(l.String()); again != l {
			t.Errorf("%q is %+v, and then %+v", text, l, again)
		}
		if rest, ok := Relative(Join(text, "x"), text); !ok || rest != "x" {
			t.Errorf("%q does not hold its child: %q", text, rest)
		}
	})
}

func TestPartitionName(t *testing.T) {
	got := PartitionName([]Column{{Name: "Day"}, {Name: "b"}}, []string{"a/b: 5%+é}", ""})
	if want := "day=a%2Fb%3A 5%25+é}/b=__HIVE_DEFAULT_PARTITION__"; got != want {
		t.Errorf("got %s", got)
	}
	if got := UnescapePathName("5%+%zz%4%41"); got != "5%+%zz%4A" {
		t.Errorf("got %s", got)
	}
}

func FuzzPartitionName(f *testing.F) {
	f.Add("a=b/c", "%2F\x00")
	f.Fuzz(func(t *testing.T, a, b string) {
		if values := []string{a, b}; a != "" && b != "" && utf8.ValidString(a+b) {
			if got := PartitionValues(PartitionName([]Column{{Name: "k="}, {Name: "l/"}}, values)); !slices.Equal(got, values) {
				t.Errorf("%q comes back as %q", values, got)
			}
		}
	})
}

func TestEveryKindFollowsEveryOther(t *testing.T) {
	kinds := []Kind{External, Managed, Transactional, InsertOnly, View}
	for _, from := range kinds {
		for _, to := range kinds {
			table := &Table{Storage: Storage{Location: "/t"}}
			if table.SetKind(from); from == Managed {
				table.Translate()
			}
			before := table.Kind()
			if table.SetKind(to); before != from || table.Kind() != to || table.OwnsFiles() != (to != External && to != View) {
				t.Errorf("from %s to %s gives %+v", from, to, table)
			}
		}
	}
}

func TestFormatNames(t *testing.T) {
	for _, name := range FormatNames {
		if format, _ := NamedFormat(strings.ToUpper(name)); format.Name() != name {
			t.Errorf("%s comes back as %q", name, format.Name())
		}
	}
}

func TestLooksLikeCredential(t *testing.T) {
	for property, want := range map[[2]string]bool{
		{"hive.sql.dbcp.password", "x"}: true, {"fs.s3a.secret.key", "x"}: true, {"es.net.http.auth.pass", "x"}: true,
		{"kafka.consumer.sasl.jaas.config", "x"}: true, {"url", "jdbc:mysql://h/d?user=a&password=b"}: true,
		{"mongo.uri", "mongodb://a:b@h/d"}: true, {"accessToken", "x"}: true, {"sfPassword", "x"}: true,
		{"password", ""}: false, {"primary.key", "id"}: false, {"bypass", "true"}: false, {"contact", "a@b.c"}: false,
		{"hive.sql.dbcp.password.keystore", "jceks://hdfs/k"}: false, {"path", "abfs://c@a.dfs.core.windows.net/t"}: false,
	} {
		if LooksLikeCredential(property[0], property[1]) != want {
			t.Errorf("%q: want %v", property, want)
		}
	}
}
