package catalog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Properties of tables and serdes that mean something to skep.
const (
	CommentProperty           = "comment"
	StorageHandlerProperty    = "storage_handler"
	ExternalProperty          = "EXTERNAL"
	PurgeProperty             = "external.table.purge"
	TranslatedProperty        = "TRANSLATED_TO_EXTERNAL"
	TransactionalProperty     = "transactional"
	TransactionalKindProperty = "transactional_properties"
	BucketingVersionProperty  = "bucketing_version"
	AvroURLProperty           = "avro.schema.url"
	AvroLiteralProperty       = "avro.schema.literal"
	IcebergPointerProperty    = "metadata_location"
	SparkProviderProperty     = "spark.sql.sources.provider"
	SparkSchemaProperty       = "spark.sql.sources.schema"
	// PathProperty is the serde property from which Spark takes a data-source table's location.
	PathProperty = "path"
	// DelimiterProperty and SerializationProperty are what FIELDS TERMINATED BY sets.
	DelimiterProperty     = "field.delim"
	SerializationProperty = "serialization.format"
)

// KindProperties are the properties that SetKind writes.
var KindProperties = []string{ExternalProperty, TranslatedProperty, TransactionalProperty, TransactionalKindProperty}

var statisticProperties = []string{
	"COLUMN_STATS_ACCURATE", "numFiles", "numFilesErasureCoded", "numPartitions", "numRows", "rawDataSize",
	"totalSize", "STATS_GENERATED", "STATS_GENERATED_VIA_STATS_TASK", "impala.lastComputeStatsTime",
}

var loadProperties = []string{
	"transient_lastDdlTime", "last_modified_by", "last_modified_time", "DO_NOT_UPDATE_STATS",
	IcebergPointerProperty, "previous_metadata_location", "snapshot-count", "last_commit_time_sync",
	"last_commit_completion_time_sync", "delta.lastCommitTimestamp", "delta.lastUpdateVersion",
}

// IsStatistic reports whether a property counts a table's or a partition's rows or files.
func IsStatistic(key string) bool {
	return slices.Contains(statisticProperties, key) || strings.HasPrefix(key, "spark.sql.statistics.")
}

// IsVolatile reports whether ordinary loads change a property: a statistic, a
// timestamp or a table format's pointer. skep never owns or compares one.
func IsVolatile(key string) bool {
	return IsStatistic(key) || slices.Contains(loadProperties, key) ||
		strings.HasPrefix(key, "current-snapshot-") || strings.HasPrefix(key, "impala.events.")
}

var (
	credentialKey   = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|secret|credentials?|token|jaas\.config|(^|[._-])(pwd|pass)|(api|access|secret|private|account)[._-]?key)$|fs\.azure\.(account\.key|sas)\.`)
	credentialValue = regexp.MustCompile(`(?i)[;?&\s](password|pwd)=[^;&\s]|://[^/@:\s]+:[^/@\s]+@`)
)

// LooksLikeCredential reports whether a property's value should be kept secret.
func LooksLikeCredential(key, value string) bool {
	if value == "" {
		return false
	}
	// The regular expressions are too slow to run on every property of a warehouse.
	lower := strings.ToLower(key)
	hinted := slices.ContainsFunc([]string{"pass", "pwd", "secret", "cred", "jaas", "token", "key", "azure"},
		func(hint string) bool { return strings.Contains(lower, hint) })
	return hinted && credentialKey.MatchString(key) ||
		strings.ContainsAny(value, "=@") && credentialValue.MatchString(value)
}

// FileCounts are the statistics that a server of that generation takes from a listing of a folder.
// It does not list a new partition that comes with them. None of the files may be erasure-coded.
func FileCounts(generation, files int, bytes int64) map[string]string {
	counts := map[string]string{"numFiles": strconv.Itoa(files), "totalSize": strconv.FormatInt(bytes, 10)}
	if generation >= 4 {
		counts["numFilesErasureCoded"] = "0"
	}
	return counts
}
