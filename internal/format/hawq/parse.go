package hawq

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skep/internal/catalog"
)

// MaxManifestSize is enough for some 500,000 files. YAML's tree takes many times the text's memory.
const MaxManifestSize = 64 << 20

var (
	distribution = regexp.MustCompile(`(?is)^\s*DISTRIBUTED\s+(?:RANDOMLY|BY\s*\((.+)\))\s*$`)
	partitionBy  = regexp.MustCompile(`(?is)^\s*PARTITION\s+BY\s+(?:list|range)\s*\(([^(),]+)\)\s*$`)
	// oneValue matches a list partition with a single number or text, which may be cast.
	oneValue = regexp.MustCompile(`(?is)^\s*(?:PARTITION\s+(?:\w+|"[^"]*")\s+)?VALUES\s*\(\s*(?:'((?:[^'\\]|'')+)'|(-?\d+))(?:::[\w ]+)?\s*\)\s*(?:WITH\b.*)?$`)
)

// Parse reads a manifest. Its error joins every fault, each with name and the line.
func Parse(name string, r io.Reader) (*Manifest, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxManifestSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxManifestSize {
		return nil, fmt.Errorf("%s is larger than %d MiB: split it by partitions", name, MaxManifestSize>>20)
	}
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s is empty: extract the table again", name)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w: look for tabs, other spaces than plain ones and stray text, or extract the table again", name, err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, fmt.Errorf("%s holds more than one YAML document: give each manifest a file of its own", name)
	}
	p := parser{document: &document{name: name}, listed: map[string]bool{}}
	if p.resolve(root.Content[0], 1, new(4*len(data)+1<<20)) {
		p.manifest(p.mapping(root.Content[0], "the manifest"))
	}
	if len(p.faults) > 0 {
		return nil, errors.Join(p.faults...)
	}
	return &p.Manifest, nil
}

type parser struct {
	*document
	Manifest
	filesystem string
	listed     map[string]bool
}

func (p *parser) manifest(top mapping) {
	p.Table, p.Format, p.filesystem = top.text("TableName"), top.text("FileFormat"), top.text("DFS_URL")
	if p.filesystem != "" && catalog.ParseLocation(p.filesystem).Scheme == "" {
		p.fail(top.optional("DFS_URL"), "DFS_URL is %q: write it as hdfs://host:port", p.filesystem)
	}
	if encoding := top.text("Encoding"); encoding != "" && !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "UTF8") {
		p.fail(top.optional("Encoding"), "Encoding is %q, and Hive reads text as UTF8: copy the table into a UTF8 database and extract that", encoding)
	}
	top.decode("Hive", &p.Hive)
	switch {
	case p.Format == "":
		return
	case p.Hive != nil:
		if p.Hive.Serde == "" || p.Hive.InputFormat == "" || p.Hive.OutputFormat == "" {
			p.fail(top.optional("Hive"), "Hive needs Serde, InputFormat and OutputFormat: extract the table again")
		}
	case strings.EqualFold(p.Format, "Parquet"):
		p.Format = "Parquet"
	case strings.EqualFold(p.Format, "AO"):
		p.Format = "AO"
	default:
		p.fail(top.optional("FileFormat"), "FileFormat is %q: HAWQ has Parquet and AO, and skep extract writes manifests for other formats", p.Format)
		return
	}
	version := top.optional("DBVersion")
	old := version != nil && strings.Contains(version.Value, "HAWQ 1.")
	if schema := p.Format + "_Schema"; !old || top.optional(schema) != nil {
		p.columns(top, schema)
	}
	if !old || top.optional("Distribution_Policy") != nil {
		p.distribution(top)
	}
	locations := p.mapping(top.required(p.Format+"_FileLocations"), p.Format+"_FileLocations")
	p.settings(locations, map[string][]string{"AO": {"Checksum"}, "Parquet": {"PageSize", "RowGroupSize"}}[p.Format]...)
	p.Files = p.files(locations)
	if locations.optional("Partitions") != nil || locations.optional("PartitionBy") != nil {
		p.partitions(locations)
	}
}

// settings requires the keys that HAWQ does. Their values do not matter, but a
// manifest without them has been cut or edited.
func (p *parser) settings(m mapping, keys ...string) {
	if p.Hive == nil {
		for _, key := range append(keys, "CompressionType", "CompressionLevel") {
			m.required(key)
		}
	}
}

func (p *parser) columns(top mapping, key string) {
	seen := map[string]bool{}
	for _, m := range top.list(key, "a column") {
		column := catalog.Column{Name: catalog.Fold(m.text("name")), Type: strings.TrimSpace(m.text("type"))}
		m.decode("comment", &column.Comment)
		if p.Hive == nil {
			column.Type = strings.ToLower(column.Type)
		}
		if seen[column.Name] && column.Name != "" {
			p.fail(m.node, "two columns are called %q, as Hive ignores letter case: rename one", column.Name)
		}
		seen[column.Name] = true
		p.Columns = append(p.Columns, column)
	}
	if node := top.optional(key); node != nil && node.Kind == yaml.SequenceNode && len(node.Content) == 0 {
		p.fail(node, "%s has no columns", key)
	}
}

// column returns the name of a column that a key mentions.
func (p *parser) column(m mapping, key, name string) string {
	name = catalog.Fold(strings.Trim(strings.TrimSpace(name), `"`))
	if p.Columns != nil && catalog.ColumnIndex(p.Columns, name) < 0 {
		p.fail(m.optional(key), "%s names %q, which is not a column", key, name)
	}
	return name
}

func (p *parser) distribution(top mapping) {
	const key = "Distribution_Policy"
	policy := top.text(key)
	switch match := distribution.FindStringSubmatch(policy); {
	case policy == "":
	case match == nil:
		p.fail(top.optional(key), "%s is %q: write DISTRIBUTED RANDOMLY or DISTRIBUTED BY (column)", key, policy)
	case match[1] != "":
		for name := range strings.SplitSeq(match[1], ",") {
			p.column(top, key, name)
		}
		p.Buckets = int(top.number("Bucketnum", 1))
	}
}

func (p *parser) files(owner mapping) (files []File) {
	for _, m := range owner.list("Files", "a file") {
		path := m.text("path")
		file := File{Location: path, Size: m.number("size", 0), Rows: -1}
		if catalog.ParseLocation(path).Scheme == "" {
			file.Location = catalog.Join(p.filesystem, path)
		}
		var rows float64 // HAWQ's catalog keeps it so
		if m.decode("tupcount", &rows) && rows >= 0 {
			file.Rows = int64(rows)
		}
		canonical := catalog.CanonicalLocation(file.Location)
		switch {
		case path == "":
		case strings.Contains(path, "*") || slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return part == "." || part == ".." }):
			p.fail(m.node, "path %q has *, . or .. in it: write the file's whole path", path)
		case p.listed[canonical]:
			p.fail(m.node, "path %q is listed twice: keep one", path)
		}
		p.listed[canonical] = true
		files = append(files, file)
	}
	if p.Buckets > 0 && len(files)%p.Buckets != 0 {
		p.fail(owner.optional("Files"), "%d files are not a multiple of Bucketnum %d, so some rows of this hash-distributed table are missing: extract it again", len(files), p.Buckets)
	}
	return files
}

func (p *parser) partitions(locations mapping) {
	if p.Hive == nil {
		by := locations.text("PartitionBy")
		if match := partitionBy.FindStringSubmatch(by); match != nil {
			p.PartitionColumn = p.column(locations, "PartitionBy", match[1])
		} else if by != "" {
			p.fail(locations.optional("PartitionBy"), "PartitionBy is %q, and HAWQ's manifests have one level on one column: extract each partition by itself", by)
		}
	}
	seen := map[string]bool{}
	for _, m := range locations.list("Partitions", "a partition") {
		partition := Partition{Name: m.text("Name"), Files: p.files(m)}
		p.settings(m, "Checksum")
		identity := ""
		if p.Hive != nil {
			m.decode("Hive", &partition.Storage)
			partition.Values = catalog.PartitionValues(partition.Name)
			identity = catalog.PartitionName(CatalogColumns(p.Hive.PartitionKeys), partition.Values)
			if partition.Name != "" && (len(partition.Values) != len(p.Hive.PartitionKeys) || !strings.EqualFold(identity, partition.Name)) {
				p.fail(m.node, "partition %q does not fit PartitionKeys: write key=value/key=value, escaped as Hive does", partition.Name)
			}
		} else {
			identity = m.text("Constraint")
			if match := oneValue.FindStringSubmatch(identity); match != nil {
				partition.Values = []string{strings.ReplaceAll(match[1], "''", "'") + match[2]}
			}
		}
		if seen[identity] && identity != "" {
			p.fail(m.node, "two partitions are %q: keep one", identity)
		}
		seen[identity] = true
		p.Partitions = append(p.Partitions, partition)
	}
}
