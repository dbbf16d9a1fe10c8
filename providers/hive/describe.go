package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"skep/internal/catalog"
	"skep/providers"
)

// facts are what probing has shown.
type facts struct {
	catalog.Server
	// countsFiles: creating a table lists its folder and overwrites its statistics.
	countsFiles bool
	// renamesStatistics: the partitions' column statistics follow every rename of their table.
	renamesStatistics bool
}

const (
	warehouseSetting   = "hive.metastore.warehouse.dir"
	externalSetting    = "hive.metastore.warehouse.external.dir"
	transformerSetting = "metastore.metadata.transformer.class"
	strictSetting      = "hive.strict.managed.tables"
	acidSetting        = "hive.create.as.acid"
	countingSetting    = "hive.stats.autogather"
)

// Describe probes once and remembers the answer.
func (m *Metastore) Describe(ctx context.Context) (catalog.Server, error) {
	f, err := m.facts(ctx)
	return f.Server, err
}

func (m *Metastore) facts(ctx context.Context) (facts, error) {
	select {
	case m.probing <- struct{}{}:
		defer func() { <-m.probing }()
	case <-ctx.Done():
		return facts{}, ctx.Err()
	}
	if m.probed == nil {
		f, err := m.probe(ctx)
		if err != nil {
			return facts{}, err
		}
		m.probed = &f
	}
	return *m.probed, nil
}

func (m *Metastore) probe(ctx context.Context) (facts, error) {
	probes := map[string]request{
		"uuid":     {method: getUUID, arguments: record{}},
		"hive 4":   {method: getDatabaseReq, arguments: record{1: record{1: "default", 2: defaultCatalog}}},
		"version":  {method: getVersion, arguments: record{}},
		"database": {method: getDatabase, arguments: record{1: "default"}},
	}
	for _, key := range []string{warehouseSetting, externalSetting, transformerSetting, strictSetting, acidSetting, countingSetting} {
		probes[key] = request{method: getConfigValue, arguments: record{1: key, 2: ""}}
	}
	if m.Catalog != "" {
		probes["catalog"] = request{method: getCatalog, arguments: record{1: record{1: m.Catalog}}}
	}
	answers, err := m.sendAll(ctx, probes)
	if err != nil {
		return facts{}, err
	}
	setting := func(key string) string { return strings.TrimSpace(get[string](answers[key].reply, 0)) }
	on := func(key string) bool { return strings.EqualFold(setting(key), "true") }

	f := facts{countsFiles: !strings.EqualFold(setting(countingSetting), "false")}
	switch uuid := answers["uuid"]; {
	case errors.Is(uuid.err, providers.ErrUnsupported):
		f.Generation = 2
	case uuid.err != nil:
		return facts{}, during(uuid.err, "identify", "the metastore")
	case errors.Is(answers["hive 4"].err, providers.ErrUnsupported):
		f.Generation, f.UUID = 3, get[string](uuid.reply, 0)
	default:
		f.Generation, f.UUID = 4, get[string](uuid.reply, 0)
	}

	// The server does not tell its default file system, but its default database is on it.
	home := get[string](get[record](answers["database"].reply, 0), databaseLocation)
	f.Warehouse = catalog.Qualify(cmp.Or(setting(warehouseSetting), home), home)
	if external := catalog.Qualify(setting(externalSetting), home); f.Generation == 4 && external != "" && external != f.Warehouse {
		f.Warehouse, f.ManagedWarehouse = external, f.Warehouse
	}
	if m.Catalog != "" {
		if err := answers["catalog"].err; err != nil {
			return facts{}, during(err, "use the catalog", m.Catalog)
		}
		location := get[string](get[record](get[record](answers["catalog"].reply, 0), 1), 3)
		f.Warehouse, f.ManagedWarehouse = catalog.Qualify(location, home), ""
	}
	if catalog.ParseLocation(f.Warehouse).Scheme == "" {
		return facts{}, errors.Join(fmt.Errorf("cannot tell the file system of the warehouse %q without reading the database default", f.Warehouse), answers["database"].err)
	}
	// Nothing but the version shows this, and to doubt it only costs time.
	f.renamesStatistics = f.Generation == 4 && get[string](answers["version"].reply, 0) >= "4.1"
	f.TranslatesManaged = f.Generation == 4 && m.Catalog == "" && setting(transformerSetting) != ""
	f.RefusesManaged = f.Generation > 2 && !f.TranslatesManaged && (on(strictSetting) || on(acidSetting))
	return f, nil
}

type answer struct {
	key   string
	reply record
	err   error
}

// sendAll sends requests at once. A refusal is an answer too.
func (m *Metastore) sendAll(ctx context.Context, requests map[string]request) (map[string]answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arrived := make(chan answer, len(requests))
	for key, r := range requests {
		go func() {
			reply, err := m.send(ctx, r)
			arrived <- answer{key, reply, err}
		}()
	}
	answers := map[string]answer{}
	for range requests {
		a := <-arrived
		if a.err != nil && !refused(a.err) {
			return nil, a.err
		}
		answers[a.key] = a
	}
	return answers, nil
}
