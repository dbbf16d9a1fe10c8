package config

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

// Strategy is how a mirror treats data.
type Strategy string

// The strategies of a mirror block.
const (
	SchemaOnly   Strategy = "schema_only"
	Linked       Strategy = "linked"
	Common       Strategy = "common"
	Copy         Strategy = "copy"
	SQL          Strategy = "sql"
	ExportImport Strategy = "export_import"
	Hybrid       Strategy = "hybrid"
)

// Shares reports whether the far side reads the source's own files.
func (s Strategy) Shares() bool { return s == Linked || s == Common }

// UsesHive reports whether HiveServer2 moves the rows.
func (s Strategy) UsesHive() bool { return s == SQL || s == ExportImport || s == Hybrid }

// MovesData reports whether the far side gets files of its own.
func (s Strategy) MovesData() bool { return s == Copy || s.UsesHive() }

// What a mirror does with transactional tables.
const (
	SkipACID    = "skip"
	IncludeACID = "include"
	OnlyACID    = "only"
)

// Mirror is a mirror block. Its Cluster is the far side, or empty where it only replaces tables on the source.
type Mirror struct {
	Block
	From      string
	Databases []string
	Strategy  Strategy
	// These match whole names, or are nil.
	Include, Exclude, SkipProperties *regexp.Regexp
	ACID                             string

	Downgrade, Replace, Views, NonNative, ReadOnly, Once, Sync, OnApply bool

	Rename map[string]string
	// Locations maps folders of the source to those of the far side.
	Locations                          map[string]string
	IntermediateStorage, CommonStorage string
	// The limits are -1 where they are lifted.
	SQLPartitionLimit, ExportImportPartitionLimit int

	UsesDistCp bool
	// Bandwidth is in bytes a second; 0 is no limit.
	Bandwidth int64
}

func decodeMirror(b *body) declaration {
	m := Mirror{Block: b.common()}
	b.require("from")
	from, to := b.mirrorCluster("from"), b.mirrorCluster("to")
	m.From, m.Cluster = from.Name, to.Name
	m.Databases, m.Rename = b.mirroredDatabases()
	m.Strategy = Strategy(b.choice("strategy", string(SchemaOnly),
		string(SchemaOnly), string(Linked), string(Common), string(Copy), string(SQL), string(ExportImport), string(Hybrid)))
	m.Include, m.Exclude, m.SkipProperties = b.wholeName("include"), b.wholeName("exclude"), b.wholeName("skip_properties")
	m.ACID = b.choice("acid", SkipACID, SkipACID, IncludeACID, OnlyACID)
	m.Downgrade, m.Replace = b.flag("downgrade", false), b.flag("replace", false)
	m.Views, m.NonNative, m.OnApply = b.flag("views", true), b.flag("non_native", false), b.flag("on_apply", true)
	m.ReadOnly, m.Once, m.Sync = b.flag("read_only", false), b.flag("once", false), b.flag("sync", false)
	m.Locations = b.locationMap(from, to)
	m.IntermediateStorage, m.CommonStorage = b.location("intermediate_storage", to), b.location("common_storage", to)
	m.SQLPartitionLimit = b.whole("sql_partition_limit", 500, -1, math.MaxInt32)
	m.ExportImportPartitionLimit = b.whole("export_import_partition_limit", 100, -1, math.MaxInt32)
	m.UsesDistCp = b.choice("engine", "native", "native", "distcp") == "distcp"
	m.Bandwidth = b.bandwidth()
	if !b.instance.unknown {
		b.checkMirror(m)
	}
	return m
}

// mirrorCluster is cluster without a default.
func (b *body) mirrorCluster(argument string) Cluster {
	if !b.written(argument) {
		b.accept(argument)
		return Cluster{}
	}
	return b.cluster(argument)
}

func (b *body) mirroredDatabases() (databases []string, rename map[string]string) {
	names, given := b.texts("databases")
	if !given {
		b.require("databases")
	} else if len(names) == 0 {
		b.invalid("databases", "It must name at least one database.")
	}
	for _, name := range names {
		b.checkIdentifier("databases", "database", name, maxDatabaseName)
		databases = append(databases, catalog.Fold(name))
	}
	slices.Sort(databases)
	databases, rename = slices.Compact(databases), map[string]string{}
	written, _ := b.textMap("rename")
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if b.checkIdentifier("rename", "database", written[name], maxDatabaseName); len(databases) > 0 && !slices.Contains(databases, catalog.Fold(name)) {
			b.invalid("rename", "%q is not among databases.%s", name, offer(name, databases))
		}
		rename[catalog.Fold(name)] = catalog.Fold(written[name])
	}
	return databases, rename
}

func (b *body) wholeName(argument string) *regexp.Regexp {
	text, ok := b.text(argument)
	if !ok {
		return nil
	}
	whole, err := catalog.WholeName(text)
	if err != nil {
		b.invalid(argument, `%q is not a regular expression. It must match whole names, as in "call_.*".`, text)
	}
	return whole
}

func (b *body) bandwidth() int64 {
	text, ok := b.text("bandwidth")
	if !ok {
		return 0
	}
	amount := strings.TrimSuffix(catalog.Fold(text), "/s")
	if _, err := strconv.ParseFloat(amount, 64); err == nil {
		amount += "MiB" // as in DistCp
	}
	bytes, err := humanize.ParseBytes(amount)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		b.invalid("bandwidth", `It takes bytes a second, as in "50MB".`)
	}
	return int64(bytes)
}

// FarDatabase returns a database's name on the far side.
func (m Mirror) FarDatabase(name string) string {
	if renamed, ok := m.Rename[name]; ok {
		return renamed
	}
	return name
}

func (b *body) checkMirror(m Mirror) {
	far := map[string]bool{}
	for _, name := range m.Databases {
		switch target := m.FarDatabase(name); {
		case far[target]:
			b.invalid("rename", "Two databases would become %q. Give each a name of its own.", target)
		case m.From == m.Cluster && slices.Contains(m.Databases, target):
			b.invalid("to", "Database %q would be mirrored onto its own source. Choose another cluster, or add rename.", name)
		default:
			far[target] = true
		}
	}
	for _, rule := range []struct {
		broken         bool
		argument, text string
	}{
		{m.Replace && !m.Downgrade, "replace", "It needs downgrade = true."},
		{m.Downgrade && m.ACID == SkipACID, "downgrade", `It needs acid = "include" or "only".`},
		{m.Replace && (m.ReadOnly || m.Cluster != "" && !m.Strategy.MovesData()), "replace", `The far side needs its own rows first: choose strategy = "sql" without read_only, or leave out to.`},
		{m.ReadOnly && m.Strategy.MovesData(), "read_only", "The strategy " + string(m.Strategy) + ` writes to the far side's file system. Use "schema_only", and copy the data with the script that skep distcp prints.`},
		{m.Once && m.Sync, "once", "A migration ends and a sync goes on. Keep one of the two."},
		{m.UsesDistCp && m.Strategy != Copy, "engine", `It needs strategy = "copy".`},
		{m.Bandwidth > 0 && m.Strategy != Copy, "bandwidth", `It needs strategy = "copy".`},
		{m.IntermediateStorage != "" && !m.Strategy.UsesHive(), "intermediate_storage", `It needs strategy = "sql", "export_import" or "hybrid".`},
		{m.CommonStorage != "" && m.Strategy.Shares(), "common_storage", "With this strategy the files stay where they are. Leave it out."},
		{m.CommonStorage != "" && m.IntermediateStorage != "", "common_storage", "Data passes through it already. Leave intermediate_storage out."},
	} {
		if rule.broken {
			b.invalid(rule.argument, "%s", rule.text)
		}
	}
	if !m.Replace {
		b.require("to")
	}
}

func (m Mirror) addTo(config *Config) { config.Mirrors = append(config.Mirrors, m) }

func (m Mirror) value() cty.Value { return object(map[string]string{"address": m.Address}, nil) }
