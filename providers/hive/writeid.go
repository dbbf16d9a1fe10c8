package hive

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

// idState tells which transactions or writes have committed: all up to the highest, but for some.
type idState struct {
	highest     int64
	uncommitted []int64 // open or aborted, sorted
}

func decodeIDState(r record, highest, uncommitted int16) idState {
	state := idState{highest: get[int64](r, highest)}
	for _, item := range get[list](r, uncommitted).items {
		id, _ := item.(int64)
		state.uncommitted = append(state.uncommitted, id)
	}
	slices.Sort(state.uncommitted)
	return state
}

// committed is the same until one more commits.
func (s idState) committed() idState {
	for _, id := range slices.Backward(s.uncommitted) {
		if id < s.highest {
			break
		}
		if id == s.highest {
			s.highest--
		}
		s.uncommitted = s.uncommitted[:len(s.uncommitted)-1]
	}
	return s
}

// String is Hive's spelling of a snapshot, with the aborted counted as open.
func (s idState) String() string {
	lowest, ids := int64(math.MaxInt64), make([]string, len(s.uncommitted))
	for i, id := range s.uncommitted {
		lowest, ids[i] = min(lowest, id), strconv.FormatInt(id, 10)
	}
	return fmt.Sprintf("%d:%d:%s:", s.highest, lowest, strings.Join(ids, ","))
}

// list spells a table's valid write ids.
func (s idState) list(table catalog.Name) string { return table.String() + ":" + s.String() }

// WriteID changes on Hive 2 with a commit to any table, because its ids are not per table.
func (m *Metastore) WriteID(ctx context.Context, name catalog.Name) (string, error) {
	if _, err := m.tableRecord(ctx, fold(name)); err != nil {
		return "", err
	}
	ids, err := m.writeIDs(ctx, fold(name))
	if err != nil {
		return "", during(err, "read the write ids of", name)
	}
	ids = ids.committed()
	if len(ids.uncommitted) == 0 {
		return strconv.FormatInt(ids.highest, 10), nil
	}
	return fmt.Sprint(ids.highest, " without ", ids.uncommitted), nil
}

func (m *Metastore) SeedWriteID(ctx context.Context, name catalog.Name, id int64) error {
	name = fold(name)
	_, err := m.ask(ctx, seedWriteID, record{1: name.Database, 2: name.Table, 3: id})
	return during(err, "seed the write ids of", name)
}

func (m *Metastore) writeIDs(ctx context.Context, name catalog.Name) (idState, error) {
	server, err := m.Describe(ctx)
	if err != nil {
		return idState{}, err
	}
	reply, err := m.call(ctx, getOpenTransactions, record{})
	transactions := decodeIDState(get[record](reply, 0), 1, 2)
	if err != nil || server.Generation < 3 {
		return transactions, err
	}
	result, err := m.ask(ctx, getValidWriteIDs, record{1: []string{name.String()}, 2: transactions.String()})
	if err != nil {
		return idState{}, err
	}
	tables := get[[]record](result, 1)
	if len(tables) != 1 {
		return idState{}, fmt.Errorf("the metastore sent the write ids of %d tables for one", len(tables))
	}
	return decodeIDState(tables[0], 2, 3), nil
}

// needsWriteState reports Hive 4's refusal to touch a transactional table's
// statistics unless it is told which writes the caller sees.
func needsWriteState(err error) bool {
	return refusedWith(err, "Cannot change stats state for a transactional table")
}

// statisticsWriteID is the write that an object's statistics stand for. Sending
// it back allocates no id. The server takes none below 1.
func statisticsWriteID(object record, id int16) int64 { return max(get[int64](object, id), 1) }
