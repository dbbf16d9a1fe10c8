package catalog

import "strings"

// Format is the three Java classes that read and write a table's files.
type Format struct {
	Serde  string `json:"serde,omitempty"`
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
}

const (
	hive       = "org.apache.hadoop.hive."
	textInput  = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput = hive + "ql.io.HiveIgnoreKeyTextOutputFormat"
	lazySerde  = hive + "serde2.lazy.LazySimpleSerDe"

	// JSONSerde is what format "json" means from Hive 3 on.
	JSONSerde = hive + "serde2.JsonSerDe"
	// HCatalogJSONSerde is what format "json" means on Hive 2.
	HCatalogJSONSerde = "org.apache.hive.hcatalog.data.JsonSerDe"
)

// FormatNames are the formats that have a short name.
var FormatNames = []string{"orc", "parquet", "avro", "text", "csv", "json", "sequencefile", "rcfile"}

var formats = map[string]Format{
	"orc":          {hive + "ql.io.orc.OrcSerde", hive + "ql.io.orc.OrcInputFormat", hive + "ql.io.orc.OrcOutputFormat"},
	"parquet":      {hive + "ql.io.parquet.serde.ParquetHiveSerDe", hive + "ql.io.parquet.MapredParquetInputFormat", hive + "ql.io.parquet.MapredParquetOutputFormat"},
	"avro":         {hive + "serde2.avro.AvroSerDe", hive + "ql.io.avro.AvroContainerInputFormat", hive + "ql.io.avro.AvroContainerOutputFormat"},
	"text":         {lazySerde, textInput, textOutput},
	"csv":          {hive + "serde2.OpenCSVSerde", textInput, textOutput},
	"json":         {JSONSerde, textInput, textOutput},
	"sequencefile": {lazySerde, "org.apache.hadoop.mapred.SequenceFileInputFormat", hive + "ql.io.HiveSequenceFileOutputFormat"},
	"rcfile":       {hive + "serde2.columnar.LazyBinaryColumnarSerDe", hive + "ql.io.RCFileInputFormat", hive + "ql.io.RCFileOutputFormat"},
}

// NamedFormat returns the classes behind a short name.
func NamedFormat(name string) (Format, bool) {
	format, ok := formats[Fold(name)]
	return format, ok
}

// Name returns the format's short name, or "" if it has none.
func (f Format) Name() string {
	if f.Serde == HCatalogJSONSerde {
		f.Serde = JSONSerde
	}
	for name, known := range formats {
		if f == known {
			return name
		}
	}
	return ""
}

// Same reports whether both read files alike. Hive's two JSON serdes do.
func (f Format) Same(other Format) bool {
	return f == other || f.Name() == "json" && other.Name() == "json"
}

// Matching says how a table's columns are found in its files.
type Matching struct{ ByName, ByPosition bool }

// Matching returns both ways where engines or files differ, as with ORC, and
// for a serde that skep does not know.
func (t *Table) Matching() Matching {
	serde := strings.ToLower(t.Storage.Format.Serde)
	switch {
	case strings.Contains(serde, "parquet"):
		// Only Hive honours this setting; Spark still reads by name.
		return Matching{ByName: true, ByPosition: strings.EqualFold(t.Setting("parquet.column.index.access"), "true")}
	case strings.Contains(serde, "avro"), strings.Contains(serde, "json"):
		return Matching{ByName: true}
	case t.Properties[SparkProviderProperty] != "" && t.Properties[SparkProviderProperty] != "hive":
		// Spark's own readers ignore the serde, which may be a placeholder.
	case strings.Contains(serde, "lazy"), strings.Contains(serde, "opencsv"), strings.Contains(serde, "columnar"),
		strings.Contains(serde, "regex"), strings.Contains(serde, "multidelimit"):
		return Matching{ByPosition: true}
	}
	return Matching{ByName: true, ByPosition: true}
}
