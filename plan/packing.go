package plan

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"skep/internal/catalog"
)

// A table's partitions mostly differ only in values and location. In JSON, one
// whose storage is otherwise like that of the one before it leaves that out.

// Partitions is a list that is stored that way.
type Partitions []*catalog.Partition

// PartitionChanges is another.
type PartitionChanges []PartitionChange

type packedPartition struct {
	catalog.Partition
	LikeLast bool `json:"like_last,omitempty"`
}

// packer remembers the last storage, without its location.
type packer struct{ last catalog.Storage }

func (k *packer) pack(p *catalog.Partition) *packedPartition {
	if p == nil {
		return nil
	}
	packed, storage, last := &packedPartition{Partition: *p}, p.Storage, k.last
	storage.Location = ""
	k.last = storage
	// Columns are most of it, and reflection is slow.
	if packed.LikeLast = slices.Equal(storage.Columns, last.Columns); packed.LikeLast {
		storage.Columns, last.Columns = nil, nil
		packed.LikeLast = reflect.DeepEqual(storage, last)
	}
	if packed.LikeLast {
		packed.Storage = catalog.Storage{Location: p.Storage.Location}
	}
	return packed
}

func (k *packer) unpack(packed *packedPartition) *catalog.Partition {
	if packed == nil {
		return nil
	}
	p := &packed.Partition
	if packed.LikeLast {
		p.Storage = k.last.At(p.Storage.Location)
	}
	k.last = p.Storage
	return p
}

func convert[From, To any](items []From, each func(From) To) []To {
	converted := slices.Grow([]To(nil), len(items))
	for _, item := range items {
		converted = append(converted, each(item))
	}
	return converted
}

func (list Partitions) MarshalJSON() ([]byte, error) {
	return json.Marshal(convert(list, new(packer).pack))
}

func (list *Partitions) UnmarshalJSON(data []byte) error {
	var packed []*packedPartition
	err := json.Unmarshal(data, &packed)
	if *list = convert(packed, new(packer).unpack); slices.Contains(packed, nil) {
		return errors.New("a partition is null")
	}
	return err
}

type packedChange struct {
	PartitionChange
	Before *packedPartition `json:"before,omitempty"`
	After  *packedPartition `json:"after,omitempty"`
}

func (list PartitionChanges) MarshalJSON() ([]byte, error) {
	var before, after packer
	return json.Marshal(convert(list, func(c PartitionChange) packedChange {
		return packedChange{c, before.pack(c.Before), after.pack(c.After)}
	}))
}

func (list *PartitionChanges) UnmarshalJSON(data []byte) error {
	var packed []packedChange
	var before, after packer
	err := json.Unmarshal(data, &packed)
	*list = convert(packed, func(c packedChange) PartitionChange {
		c.PartitionChange.Before, c.PartitionChange.After = before.unpack(c.Before), after.unpack(c.After)
		return c.PartitionChange
	})
	return err
}
