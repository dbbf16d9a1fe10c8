package launch

// release is one kind of cluster: a Hive version and what runs beside it.
type release struct {
	version    string
	firstPort  int
	blockSize  int64
	metastore  *jarSet
	schema     []string // Derby scripts, in order
	hiveServer *jarSet  // nil if it has none
	spark      bool     // Spark's Hive 2.3 client needs calls that Hive 4 has dropped
}

var releases = map[string]release{
	"hive2": {
		version: "2.3.10", firstPort: 21000, blockSize: 128 << 20,
		metastore: hive2Jars, hiveServer: hive2Jars, spark: true,
		schema: []string{
			"hive-schema-1.2.0", "upgrade-1.2.0-to-2.0.0", "upgrade-2.0.0-to-2.1.0",
			"upgrade-2.1.0-to-2.2.0", "upgrade-2.2.0-to-2.3.0",
		},
	},
	"hive3": {
		version: "3.1.3", firstPort: 23000, blockSize: 128 << 20,
		metastore: hive3Jars, spark: true, schema: []string{"hive-schema-3.1.0"},
	},
	"hive40": {
		version: "4.0.1", firstPort: 24000, blockSize: 64 << 20,
		metastore: hive40Jars, hiveServer: hive40Jars, schema: []string{"hive-schema-4.0.0"},
	},
	"secured": {
		version: "4.0.1", firstPort: 25000, blockSize: 64 << 20, schema: []string{"hive-schema-4.0.0"},
	},
	"hive4": {
		version: "4.1.0", firstPort: 22000, blockSize: 64 << 20,
		metastore: hive41Jars, hiveServer: hive40Jars, schema: []string{"hive-schema-4.0.0", "to-4.1.0"},
	},
}

func (r release) isHive4() bool { return r.version[0] == '4' }
