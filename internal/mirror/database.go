package mirror

import (
	"context"
	"errors"
	"fmt"

	"skep/plan"
	"skep/providers"
)

// planDatabase makes a database that is missing, and leaves alone one that others have prepared.
func (p *planner) planDatabase(ctx context.Context, d *database) error {
	if !p.hasFarSide() {
		return nil
	}
	key, address := plan.DatabaseKey(p.to.Name, d.far.Name), p.Block.Address+"."+d.source.Name
	for _, folder := range []string{d.far.Location, d.far.ManagedLocation} {
		// Hive's default database cannot be dropped.
		if p.Block.Strategy.Shares() && d.far.Name != "default" && p.holdsSource(folder, d.source) {
			return fmt.Errorf("database %s on cluster %q lives in %s, so dropping it would delete the source's files: give it another location", key, p.to.Name, folder)
		}
	}
	if p.Block.ReadOnly && !d.existed {
		info, err := p.onFar.stat(ctx, d.far.Location)
		if err != nil && !errors.Is(err, providers.ErrUnreachable) {
			return err
		} else if info.Location == "" {
			d.waits = fmt.Sprintf("skep finds no folder %s for its database", d.far.Location)
			p.notice(address, "waits, because "+d.waits)
			return nil
		}
	}
	record, _ := p.recordOf(key)
	if p.Taken(key) || d.existed && (record == nil || p.Block.Once) {
		return nil
	}
	spec := p.translateDatabase(d.source)
	if spec.Location = d.far.Location; p.to.Server.Generation < 3 {
		spec.Comment = d.far.Comment // Hive 2 cannot change it
	}
	p.layout.Objects = append(p.layout.Objects, &plan.Object{Record: plan.Record{Key: key, Address: address, Spec: plan.Image{Database: spec}}})
	return nil
}
