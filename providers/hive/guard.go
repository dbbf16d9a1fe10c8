package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

const (
	// lockPatience is as long as Iceberg's own writers wait.
	lockPatience = 3 * time.Minute
	// lockProperty, if false, makes Iceberg's writers rely on compare-and-swap alone.
	lockProperty = "engine.hive.lock-enabled"
)

// guarded alters a table only while the lock, if any, is held and the pointer is unchanged.
type guarded struct {
	*Metastore
	lock int64
}

func (m *Metastore) Guard(ctx context.Context, name catalog.Name, change func(providers.Metastore) error) error {
	name = fold(name)
	r, err := m.tableRecord(ctx, name)
	if err != nil {
		return err
	}
	table := decodeTable(r)
	why := "its writers take no lock (" + lockProperty + " is false)"
	if !strings.EqualFold(table.Properties[lockProperty], "false") {
		lock, err := m.lock(ctx, name)
		if lock != 0 {
			defer m.unlock(ctx, lock)
		}
		if err == nil {
			return change(guarded{m, lock})
		}
		if lock != 0 || !answered(err) {
			return during(err, "lock", name)
		}
		why = "the metastore gives no locks (" + err.Error() + ")"
	}
	swaps, err := m.comparesAndSwaps(ctx, table)
	if err != nil {
		return err
	}
	if !swaps {
		return fmt.Errorf("a change to %s could undo a commit, because %s and this metastore has no compare-and-swap: %w", name, why, providers.ErrUnsupported)
	}
	return change(guarded{Metastore: m})
}

// lock takes the lock that Iceberg's commits take. An id other than 0 must be unlocked, even with an error.
func (m *Metastore) lock(ctx context.Context, name catalog.Name) (id int64, err error) {
	const exclusive, onTable, noTransaction, acquired, waiting = int32(3), int32(2), int32(6), int32(1), int32(2)
	host, _ := os.Hostname()
	state, err := m.ask(ctx, requestLock, record{
		1: []record{{1: exclusive, 2: onTable, 3: name.Database, 4: name.Table, 6: noTransaction}},
		3: cmp.Or(m.User, "skep"), 4: cmp.Or(host, "unknown"), 5: "skep",
	})
	id = get[int64](state, 1)
	end := time.Now().Add(lockPatience)
	for pause := 20 * time.Millisecond; err == nil && get[int32](state, 2) != acquired; pause = min(2*pause, 2*time.Second) {
		if get[int32](state, 2) != waiting || time.Now().After(end) {
			return id, errors.New("another client holds the lock: SHOW LOCKS tells which")
		}
		if err = sleep(ctx, pause); err == nil {
			state, err = m.ask(ctx, checkLock, record{1: id})
		}
	}
	return id, err
}

// unlock can fail without harm to the change: the server ends a lock that is not renewed.
func (m *Metastore) unlock(ctx context.Context, lock int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), greetingTimeout)
	defer cancel()
	_, _ = m.ask(ctx, releaseLock, record{1: lock})
}

func expecting(pointer string) map[string]string {
	if pointer == "" {
		return nil
	}
	return map[string]string{"expected_parameter_key": catalog.IcebergPointerProperty, "expected_parameter_value": pointer}
}

// comparesAndSwaps sends an alter with two faults: a wrong pointer, and a new
// partition key, which every server refuses later. The refusal tells which it saw.
func (m *Metastore) comparesAndSwaps(ctx context.Context, table *catalog.Table) (bool, error) {
	pointer := table.Properties[catalog.IcebergPointerProperty]
	if pointer == "" || table.IsView() { // A view's partition keys may change.
		return false, nil
	}
	probe := table.Clone()
	probe.PartitionKeys = append(probe.PartitionKeys, catalog.Column{Name: "skep_probe", Type: "string"})
	const modified, rekeyed = "The table has been modified", "partition keys can not be changed"
	err := m.alterTable(ctx, table.Name, probe, expecting(pointer+".not"))
	if refusedWith(err, modified) {
		// With the right pointer the server tries the swap itself, and then rolls back.
		if err = m.alterTable(ctx, table.Name, probe, expecting(pointer)); refusedWith(err, rekeyed) || refusedWith(err, modified) {
			return true, nil
		}
	}
	if refusedWith(err, rekeyed) || cannotSwap(err) {
		return false, nil
	}
	return false, cmp.Or(err, fmt.Errorf("the metastore let table %s gain the partition key skep_probe, which Hive never allows", table.Name))
}

// cannotSwap reports a server whose database refuses the statement for the swap, as Derby does before Hive 4.1.
func cannotSwap(err error) bool {
	return refusedWith(err, `UPDATE "TABLE_PARAMS"`) || refusedWith(err, `update "TABLE_PARAMS"`) ||
		refusedWith(err, "Cannot update parameter with JDO")
}

func (g guarded) AlterTable(ctx context.Context, name catalog.Name, table *catalog.Table) error {
	if g.lock != 0 {
		if _, err := g.ask(ctx, renewLock, record{1: g.lock}); err != nil {
			return during(err, "keep the lock on", name)
		}
	}
	// Servers without compare-and-swap get the comparison here, under the lock.
	live, err := g.tableRecord(ctx, fold(name))
	if err != nil {
		return err
	}
	pointer := table.Properties[catalog.IcebergPointerProperty]
	if get[map[string]string](live, tableParameters)[catalog.IcebergPointerProperty] != pointer {
		return fmt.Errorf("table %s has been modified since it was read", name)
	}
	err = g.alterTable(ctx, name, table, expecting(pointer))
	if g.lock != 0 && cannotSwap(err) {
		return g.alterTable(ctx, name, table, nil)
	}
	return err
}
