package run_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"skep/internal/catalog"
)

// loads is one random sequence of loads, applies, data checkpoints and rollbacks.
type loads struct {
	*world
	rapid     *rapid.T
	designs   designs
	serial    int
	snapshots bool
	// saved are the data checkpoints.
	saved map[int]moment
}

func (l *loads) pick(label string, from ...string) string {
	return rapid.SampledFrom(from).Draw(l.rapid, label)
}

func (l *loads) fresh(prefix string) string {
	l.serial++
	return fmt.Sprint(prefix, l.serial)
}

func (l *loads) newDesign() design {
	return design{kind: l.pick("kind", "managed", "external"), format: "text", partitioned: rapid.Bool().Draw(l.rapid, "partitioned")}
}

func (l *loads) job(name string) {
	t := l.table(name)
	files, partitions := l.filesIn(t.Folder()), l.partitionsOf(t)
	verbs := []string{"add", "add"}
	if len(files) > 0 {
		verbs = append(verbs, "grow", "rename")
	}
	if len(files) > 0 && l.snapshots {
		verbs = append(verbs, "delete", "overwrite")
	}
	if len(partitions) > 0 {
		verbs = append(verbs, "drop partition", "relocate")
	}
	switch verb := l.pick("job", verbs...); verb {
	case "add":
		l.load(t, l.pick("day", "1", "2", "3"))
	case "grow":
		l.grow(l.pick("file", files...))
	case "rename":
		file := localPath(l.pick("file", files...))
		must(l.t, os.Rename(file, file+l.fresh("_")))
	case "delete":
		must(l.t, os.Remove(localPath(l.pick("file", files...))))
	case "overwrite":
		l.overwrite(l.pick("file", files...))
	case "drop partition":
		must(l.t, l.other.Metastore.DropPartitions(ctx, t.Name, []string{catalog.PartitionName(t.PartitionKeys, partitions[0].Values)}))
	case "relocate":
		partitions[0].Storage.Location = catalog.Join(t.Folder(), l.fresh("version"))
		l.write(partitions[0].Storage.Location)
		must(l.t, l.other.Metastore.AlterPartitions(ctx, t.Name, partitions[:1]))
	}
	l.analyze(l.table(name))
}

func (l *loads) edit(name string) {
	next := designs{}
	for name, d := range l.designs {
		d.renamedFrom = ""
		next[name] = d
	}
	d, verb := next[name], l.pick("edit", "column", "rename", "drop", "partition")
	if _, exists := next[name]; !exists {
		d, verb = l.newDesign(), ""
		for known, other := range next {
			if other.kind == "external" && known != "u" {
				d.location = l.fresh("folder") // a renamed table may have kept the usual one
			}
		}
	}
	delete(next, name)
	switch verb {
	case "column":
		d.columns = append(slices.Clip(d.columns), l.fresh("c")+":string")
	case "rename":
		d.renamedFrom, name = name, l.fresh("r")
	case "partition":
		d.partitions = slices.Compact([]string{l.pick("day", "1", "2", "3")})
	}
	if verb != "drop" {
		next[name] = d
	}
	l.designs = next
	l.apply(next.String())
}

func (l *loads) rollback() {
	to := rapid.SampledFrom(slices.Sorted(maps.Keys(l.saved))).Draw(l.rapid, "checkpoint")
	before, designs := l.snapshot(), l.designs
	undo := l.rewind(to)
	l.expectRows(l.saved[to].snapshot, fmt.Sprint("after the rollback to ", to))
	l.designs = l.saved[to].designs
	if undo != 0 && rapid.Bool().Draw(l.rapid, "undo") {
		l.do(rollbackTo(undo))
		l.expectRows(before, fmt.Sprint("after undoing run ", undo))
		l.designs = designs
	}
}

func TestDataReturnsToAnyCheckpoint(t *testing.T) {
	draws(t, 25, 1000)
	rapid.Check(t, func(t *rapid.T) {
		l := &loads{world: newWorld(t), rapid: t, snapshots: rapid.Bool().Draw(t, "snapshots"), saved: map[int]moment{}}
		l.designs, l.options.Allow = designs{"t": l.newDesign(), "u": l.newDesign()}, catalog.Hazards
		l.apply(l.designs.String())
		if l.snapshots {
			l.allowSnapshots(l.other.Server.Warehouse)
		}
		save := func() {
			l.saved[l.checkpointData(l.fresh("saved"))] = moment{snapshot: l.snapshot(), designs: l.designs}
		}
		for _, name := range []string{"t", "t", "u"} {
			l.job(name)
		}
		save()
		for range rapid.IntRange(4, 20).Draw(t, "steps") {
			names := slices.Sorted(maps.Keys(l.designs))
			switch step := l.pick("step", "job", "rollback", "job", "edit", "job", "save", "gc"); {
			case step == "job" && len(names) > 0:
				l.job(l.pick("table", names...))
			case step == "edit":
				l.edit(l.pick("table", append(names, "t")...))
			case step == "save":
				save()
			case step == "gc":
				l.collectGarbage()
			default:
				l.rollback()
			}
		}
		l.rollback()
	})
}
