package postgres

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"skep/providers/sqltarget"
)

// swapper gives the new table the indexes, grants and views of the old, which a rename alone would leave behind.
type swapper struct{}

func (swapper) Like(staging, live sqltarget.Name) string {
	return fmt.Sprintf("CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING IDENTITY EXCLUDING STATISTICS)", staging, live)
}

func (swapper) Swap(ctx context.Context, tx sqltarget.Session, live, in, out sqltarget.Name, before func() error) (bool, error) {
	return attempt(ctx, tx, func() (bool, error) {
		old, err := belongingsOf(ctx, tx, live)
		if err != nil || len(old.ties) > 0 {
			return false, err
		}
		staged, err := belongingsOf(ctx, tx, in)
		if err != nil || len(staged.ties)+len(staged.views) > 0 || !reflect.DeepEqual(old.traits, staged.traits) {
			return false, err
		}
		if ended, err := sqltarget.Outlast(ctx, tx, snapshots); !ended {
			return false, err
		}
		build, renames := indexLike(old, staged, live, in)
		if err := sqltarget.Exec(ctx, tx, slices.Concat(build, grantLike(old, staged, in), []string{"ANALYZE " + in.String(), fmt.Sprintf(lockRows, live)})...); err != nil {
			return false, err
		}
		if err := before(); err != nil {
			return false, err
		}
		standard := sqltarget.Standard{Quote: sqltarget.Quote}
		return exchange(ctx, tx, old, live, append(renames, standard.RenameTable(live, out), standard.RenameTable(in, live)))
	})
}

// attempt takes back what work did unless it reports true.
func attempt(ctx context.Context, tx sqltarget.Session, work func() (bool, error)) (bool, error) {
	if err := sqltarget.Exec(ctx, tx, "SAVEPOINT attempt"); err != nil {
		return false, err
	}
	done, err := work()
	if err != nil {
		return false, err
	}
	if !done {
		err = sqltarget.Exec(ctx, tx, "ROLLBACK TO attempt")
	}
	return done, errors.Join(err, sqltarget.Exec(ctx, tx, "RELEASE attempt"))
}

// indexLike returns the statements that build the old table's indexes on the new, and those that hand over their names.
func indexLike(old, staged belongings, live, in sqltarget.Name) (build, renames []string) {
	drop := func(table sqltarget.Name, index []string) string {
		if index[1] == "CONSTRAINT" {
			return fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s", table, sqltarget.Quote(index[0]))
		}
		return "DROP INDEX " + table.Sibling(index[0]).String()
	}
	spare := slices.Clone(staged.indexes)
	for i, index := range old.indexes {
		name := fmt.Sprintf("%s_%d", in.Table, i)
		if j := slices.IndexFunc(spare, func(other []string) bool { return slices.Equal(other[1:], index[1:]) }); j >= 0 {
			name = spare[j][0]
			spare = slices.Delete(spare, j, j+1)
		} else if index[1] == "CONSTRAINT" {
			build = append(build, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s", in, name, index[2]))
		} else {
			build = append(build, fmt.Sprintf("CREATE %s %s ON %s %s", index[1], name, in, index[2]))
		}
		renames = append(renames, drop(live, index), fmt.Sprintf("ALTER INDEX %s RENAME TO %s", in.Sibling(name), sqltarget.Quote(index[0])))
	}
	for _, index := range spare {
		build = slices.Insert(build, 0, drop(in, index))
	}
	return build, renames
}

// grantLike gives the new table the old one's owner, comment and grants, and no others.
func grantLike(old, staged belongings, in sqltarget.Name) []string {
	owner, comment := old.labels[0][0], old.labels[0][1]
	statements := []string{fmt.Sprintf("ALTER TABLE %s OWNER TO %s", in, owner), fmt.Sprintf("COMMENT ON TABLE %s IS %s", in, comment)}
	if reflect.DeepEqual(old.grants, staged.grants) {
		return statements
	}
	holders := []string{owner}
	for _, grant := range staged.grants {
		holders = append(holders, grant[1])
	}
	statements = append(statements, fmt.Sprintf("REVOKE ALL ON %s FROM %s", in, strings.Join(slices.Compact(holders), ", ")))
	for _, grant := range old.grants {
		statements = append(statements, fmt.Sprintf("GRANT %s ON %s TO %s %s", grant[0], in, grant[1], grant[2]))
	}
	return statements
}

// snapshots lists the transactions that are reading in this database, but for autovacuum's and those of other exports.
const snapshots = `SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE virtualxid = virtualtransaction AND datname = current_database() AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL
AND application_name <> 'skep' AND pid <> pg_backend_pid()`

// exchange runs the renames and points the views at the new table. Readers queue
// behind its locks, so it never waits long for one, nor until a deadlock ends a reader.
func exchange(ctx context.Context, tx sqltarget.Session, old belongings, live sqltarget.Name, renames []string) (done bool, err error) {
	var views []string
	for _, view := range old.views {
		views = append(views, view[0])
	}
	// Defining a view locks it, and readers lock a view before its table.
	locks := slices.Concat([]string{"SET LOCAL lock_timeout = '300ms'"}, views, []string{"LOCK TABLE " + live.String()})
	for deadline := time.Now().Add(sqltarget.Patience); !done && err == nil && time.Now().Before(deadline); {
		done, err = attempt(ctx, tx, func() (bool, error) {
			const lockNotAvailable, deadlock = "55P03", "40P01"
			err := sqltarget.Exec(ctx, tx, locks...)
			if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code == lockNotAvailable || refusal.Code == deadlock) {
				return false, nil
			}
			return true, err
		})
	}
	if !done {
		return false, err
	}
	if now, err := belongingsOf(ctx, tx, live); err != nil || !reflect.DeepEqual(now, old) {
		return false, err
	}
	return true, sqltarget.Exec(ctx, tx, slices.Concat([]string{"SET LOCAL lock_timeout TO DEFAULT"}, renames, views)...)
}
