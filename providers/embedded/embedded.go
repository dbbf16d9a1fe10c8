// Package embedded is a metastore that needs no server. It lives in one folder
// and behaves like Hive 3.
package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

// home stands for the metastore's folder in stored locations, so that the folder can move.
const home = "embedded:/"

// Metastore implements providers.Metastore. Several processes may use one folder.
type Metastore struct {
	store  store
	root   string // the folder, as a location
	server catalog.Server
}

var _ providers.Metastore = (*Metastore)(nil)

// Open reads the metastore in dir. Nothing is written, and dir need not exist, until the first change.
func Open(dir string) (*Metastore, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	m := &Metastore{store: store{dir: dir}, root: catalog.Location{Scheme: "file", Path: dir}.String()}
	m.server = catalog.Server{Generation: 3, Warehouse: catalog.Join(m.root, "warehouse")}
	if _, err := m.Describe(context.Background()); err != nil {
		return nil, err
	}
	return m, nil
}

// Describe gives no UUID before the first write.
func (m *Metastore) Describe(ctx context.Context) (catalog.Server, error) {
	server := m.server
	err := m.store.view(ctx, func() error {
		if id := m.store.header.uuid; m.store.file != nil {
			server.UUID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}
		return nil
	})
	return server, err
}

func (m *Metastore) Close() error {
	m.store.mutex.Lock()
	defer m.store.mutex.Unlock()
	m.store.forget()
	return nil
}

// The buckets, and what their keys are.
const databasesBucket = "databases" // database

func tablesBucket(database string) string     { return "tables " + database }        // table
func viewsBucket(database string) string      { return "views " + database }         // table
func partitionsBucket(t catalog.Name) string  { return "partitions " + t.String() }  // partition
func statisticsBucket(t catalog.Name) string  { return "statistics " + t.String() }  // "" or partition
func constraintsBucket(t catalog.Name) string { return "constraints " + t.String() } // constraint
func childrenBucket(t catalog.Name) string    { return "children " + t.String() }    // table that has had a key to it

// member is the value in a bucket that is only a set.
var member = []byte{1}

func (m *Metastore) get(bucket, key string) []byte { return m.store.buckets[bucket][key] }

func (m *Metastore) keys(bucket string) []string {
	return slices.Sorted(maps.Keys(m.store.buckets[bucket]))
}

func (m *Metastore) list(ctx context.Context, bucket string) (keys []string, err error) {
	err = m.store.view(ctx, func() error {
		keys = m.keys(bucket)
		return nil
	})
	return keys, err
}

// values returns the values of those keys that exist, once each, in the order of the keys.
func (m *Metastore) values(bucket string, keys []string) [][]byte {
	var values [][]byte
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if value := m.get(bucket, key); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func (t *transaction) putJSON(bucket, key string, value any) error {
	data, err := json.Marshal(value)
	t.put(bucket, key, data)
	return err
}

func fold(name catalog.Name) catalog.Name { return catalog.NewName(name.Database, name.Table) }

var validName = regexp.MustCompile(`^[\w/]+$`)

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q is not a valid name: use letters, digits and _", name)
	}
	return nil
}

func qualify(location string) string { return catalog.Qualify(location, "file:/") }

// makeFolder leaves alone a location on another file system.
func makeFolder(location string) error {
	l := catalog.ParseLocation(location)
	if l.Scheme != "file" {
		return nil
	}
	if !filepath.IsAbs(l.Path) {
		return fmt.Errorf("the location %q is not absolute", l.Path)
	}
	if os.Mkdir(l.Path, 0o777) == nil {
		return nil
	}
	if err := os.MkdirAll(l.Path, 0o777); err != nil {
		return fmt.Errorf("%s is not a folder and cannot be made one: %w", location, err)
	}
	return nil
}

// stamped sets the time of the last change where the client has not.
func stamped(properties map[string]string) map[string]string {
	const key = "transient_lastDdlTime"
	if properties == nil {
		properties = map[string]string{}
	}
	if properties[key] == "" {
		properties[key] = strconv.FormatInt(time.Now().Unix(), 10)
	}
	return properties
}

// foldColumns leaves its argument as it is: partitions share their columns.
func foldColumns(columns []catalog.Column) []catalog.Column {
	if slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Name != catalog.Fold(c.Name) }) {
		columns = slices.Clone(columns)
		for i := range columns {
			columns[i].Name = catalog.Fold(columns[i].Name)
		}
	}
	return columns
}

func normalize(s *catalog.Storage) {
	s.Location = qualify(s.Location)
	s.Columns = foldColumns(s.Columns)
	for i, order := range s.Bucketing.SortedBy {
		s.Bucketing.SortedBy[i].Column = catalog.Fold(order.Column)
	}
}
