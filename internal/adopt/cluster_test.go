//go:build cluster

package adopt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"skep/internal/catalog"
	"skep/internal/shared"
	"skep/internal/testcluster"
)

var (
	createdName   = regexp.MustCompile("(?i)^(\\s*create\\s+(?:external\\s+)?(?:table|view)\\s+(?:if not exists\\s+)?)[\\w`.]+")
	anyLocation   = regexp.MustCompile(`'\w+://[^']*'`)
	locationLine  = regexp.MustCompile(`(?i)\bLOCATION\s+'[^']*'`)
	external      = regexp.MustCompile(`(?i)^\s*create\s+external`)
	shownProperty = regexp.MustCompile(`^\s+'([^']*)'='(.*)'[,)]? ?$`)
)

// scene is one database on a real cluster.
type scene struct {
	*testing.T
	*testcluster.Cluster
	db string
	// sparkViews are stored as written by Spark and by skep, but expanded by Hive when that runs the SQL.
	sparkViews []string
}

func newScene(t *testing.T, c *testcluster.Cluster) scene {
	s := scene{T: t, Cluster: c, db: c.Database(t, "adopt")}
	t.Cleanup(func() { c.Hive(t, "dfs -rm -r -f -skipTrash /tmp/"+s.db) })
	return s
}

func (s scene) folder(name string) string { return s.Filesystem + "/tmp/" + s.db + "/" + name }

func (s scene) project() project {
	return newProject(s.T, fmt.Sprintf("cluster \"c\" {\n  metastore = %q\n  filesystem = %q\n  hiveserver = %q\n  conf_dir = %q\n}\n",
		s.Metastore, s.Filesystem, s.HiveServer, s.ConfDir))
}

// createSamples gives each definition its file's name and a folder on this cluster.
// Some are malformed, and some are for another version of Hive.
func (s scene) createSamples(engine func(...string) ([][]string, error), quick *regexp.Regexp) int {
	paths, err := filepath.Glob(filepath.Join(shared.Path(s.T, "ddl"), "*.sql"))
	must(s.T, err)
	s.Hive(s.T, "CREATE TABLE "+s.db+".src (key string, value string)")
	created := 0
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".sql")
		// hive_iceberg points at metadata that is not there, and only Hive 4 translates tables.
		if os.Getenv("SKEP_TEST_FULL") == "" && !quick.MatchString(name) || strings.HasPrefix(name, "hive_iceberg") ||
			strings.HasPrefix(name, "translated") && !strings.HasPrefix(s.Version, "4") {
			continue
		}
		text, err := os.ReadFile(path)
		must(s.T, err)
		ddl := createdName.ReplaceAllString(strings.TrimRight(string(text), "; \n"), "${1}"+name)
		ddl = strings.ReplaceAll(anyLocation.ReplaceAllString(ddl, "'"+s.folder(name)+"'"), "`default`.", "`"+s.db+"`.")
		ddl = strings.ReplaceAll(ddl, `"long,"`, `"long"`) // a slip in spark_orc
		if !external.MatchString(ddl) {
			ddl = locationLine.ReplaceAllString(ddl, "")
		}
		if _, err := engine("USE "+s.db, ddl); err != nil {
			s.Logf("%s is refused: %.150s", name, err)
		} else {
			created++
		}
	}
	s.Logf("created %d definitions", created)
	return created
}

// shown is Hive's SHOW CREATE TABLE for all tables, without what loads change.
func (s scene) shown() map[string][]string {
	all := map[string][]string{}
	for _, table := range s.Hive(s.T, "SHOW TABLES IN "+s.db) {
		var lines, properties []string
		rows, err := s.TryHive("SHOW CREATE TABLE " + s.db + ".`" + table[0] + "`")
		must(s.T, err)
		for _, row := range rows {
			if m := shownProperty.FindStringSubmatch(row[0]); m == nil {
				lines = append(lines, row[0])
			} else if !catalog.IsVolatile(m[1]) {
				properties = append(properties, m[1]+"="+m[2])
			}
		}
		slices.Sort(properties)
		all[table[0]] = append(lines, properties...)
	}
	return all
}

// replays imports the database, and makes it again from the HCL and from the SQL.
// The reworded views come out of the SQL with another text than their blocks have.
func (s scene) replays(p project, reworded ...string) {
	want := s.shown()
	agrees := func(how string) {
		got := s.shown()
		// The lines that kind stands for, where they do not change what the table is.
		respelt := cmpopts.IgnoreSliceElements(func(line string) bool {
			return how == "HCL" && (line == "transactional_properties=default" || line == "TRANSLATED_TO_EXTERNAL=TRUE")
		})
		for name := range want {
			if diff := cmp.Diff(want[name], got[name], respelt); diff != "" {
				s.Errorf("%s from %s: -before +after:\n%s", name, how, diff)
			}
		}
	}
	if _, notices := p.skep("import", s.db); notices != "" {
		s.Errorf("import: %s", notices)
	}
	p.planIsEmpty()
	p.skep("fmt", "-check", s.db+".hcl")
	p.says("import -update "+s.db, "0 added, 0 updated, 0 deleted")
	script, _ := p.skep("dump", "-format=sql", s.db)

	s.Hive(s.T, "DROP DATABASE "+s.db+" CASCADE")
	must(s.T, os.RemoveAll(filepath.Join(p.dir, "skep.state")))
	p.skep("apply", "-auto-approve")
	p.planIsEmpty()
	agrees("HCL")

	s.Hive(s.T, "DROP DATABASE "+s.db+" CASCADE")
	s.Hive(s.T, strings.Split(strings.TrimSuffix(script, ";\n"), ";\n\n")...)
	for _, view := range s.sparkViews {
		delete(want, view)
		s.Spark(s.T, "SELECT * FROM "+s.db+"."+view)
	}
	agrees("SQL")
	plan := []string{"plan", "-detailed-exitcode"}
	for _, view := range reworded {
		plan = append(plan, "-exclude=view."+s.db+"."+view)
	}
	p.skep(plan...)
}

func TestHiveDefinitionsSurvive(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		s := newScene(t, c)
		if created := s.createSamples(c.TryHive, regexp.MustCompile(`^(hive_|legacy_acid|spark_parquet|translated)`)); created < 15 {
			t.Fatalf("Hive took only %d definitions", created)
		}
		other := c.Database(t, "adopt_other")
		s.Hive(t, "USE "+s.db,
			"CREATE EXTERNAL TABLE odd (`end` struct<`from`:int> COMMENT 'it\\'s $\\173a} %{b} `c` \"d\"\\073') COMMENT 'e\u0301 表' "+
				"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\002' TBLPROPERTIES ('a$\\173'='$$\\173\\\\')",
			"CREATE TABLE parent (id int, PRIMARY KEY (id) DISABLE NOVALIDATE RELY)",
			"CREATE TABLE child (id int, CONSTRAINT "+s.db+"_fk FOREIGN KEY (id) REFERENCES parent (id) DISABLE NOVALIDATE)",
			"CREATE VIEW listed (k COMMENT 'the key', v) COMMENT 'a view' AS SELECT key, value\nFROM src",
			"CREATE VIEW a_star AS SELECT * FROM listed",
			"USE "+other, "CREATE TABLE src (id int)", "CREATE VIEW "+s.db+".elsewhere AS SELECT id FROM src")
		s.replays(s.project(), "a_star")
	})
}

func TestSparkDefinitionsSurvive(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	s := newScene(t, c)
	if created := s.createSamples(c.TrySpark, regexp.MustCompile(`^(hive_(avro_literal|nested|delimiters|opencsv|view)|tpcds_reason)`)); created < 4 {
		t.Fatalf("Spark took only %d definitions", created)
	}
	s.Spark(t, "USE "+s.db,
		"CREATE TABLE plain (id bigint COMMENT 'key', day date) USING parquet PARTITIONED BY (day)",
		"CREATE TABLE cased (Id int, s struct<A:int>) USING orc LOCATION '"+s.folder("cased")+"'",
		"CREATE TABLE sheet (id int, name string) USING csv OPTIONS (header 'true')",
		"CREATE TABLE buckets (id int) USING parquet CLUSTERED BY (id) INTO 2 BUCKETS",
		"CREATE VIEW recent AS SELECT id AS Key FROM plain")
	p := s.project()
	s.sparkViews = []string{"hive_view", "recent"}
	s.replays(p, "hive_view") // Hive 2 takes the back-ticks out

	s.Hive(t, "DROP DATABASE "+s.db+" CASCADE")
	p.skep("apply", "-auto-approve")
	rows := s.Spark(t, "USE "+s.db, "INSERT INTO plain VALUES (1, date'2026-01-01')", "INSERT INTO sheet VALUES (1, 'a')",
		"SELECT name FROM recent JOIN sheet ON Key = id")
	if diff := cmp.Diff([][]string{{"a"}}, rows); diff != "" {
		t.Error(diff)
	}
	p.planIsEmpty()
}

func TestThePlanStaysEmptyWhileJobsRun(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		s := newScene(t, c)
		s.Hive(t, "USE "+s.db, "CREATE EXTERNAL TABLE t (id int) PARTITIONED BY (day string)")
		if c.HasSpark() {
			s.Spark(t, "CREATE TABLE "+s.db+".lake (id int) USING delta", "CREATE TABLE iceberg."+s.db+".ice (id int) USING iceberg")
			t.Cleanup(func() { s.Spark(t, "DROP TABLE iceberg."+s.db+".ice") })
		}
		p := s.project()
		p.skep("import", s.db)
		s.Hive(t, "USE "+s.db, "INSERT INTO t PARTITION (day='a/b') VALUES (1)", "ALTER TABLE t ADD PARTITION (day='c') LOCATION '"+s.folder("c")+"'")
		if c.HasSpark() {
			s.Spark(t, "USE "+s.db, "ANALYZE TABLE t COMPUTE STATISTICS", "ALTER TABLE lake ADD COLUMNS (more int)")
		}
		p.planIsEmpty()
		p.says("dump -format=sql "+s.db, "PARTITION (`day`='a/b')\nPARTITION (`day`='c')\n  LOCATION '/tmp/"+s.db+"/c';")

		s.Hive(t, "USE "+s.db, "ALTER TABLE t ADD COLUMNS (total double COMMENT 'new')", "ALTER TABLE t SET TBLPROPERTIES ('comment'='theirs')")
		p.says("import -update "+s.db, "1 updated")
		p.planIsEmpty()
	})
}
