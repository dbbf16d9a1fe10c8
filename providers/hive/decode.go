package hive

import (
	"context"
	"fmt"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	maxDepth = 64
	// maxReserved bounds the room that is set aside on the strength of a claimed size.
	maxReserved = 512
)

func readRecord(ctx context.Context, p thrift.TProtocol, depth int) (record, error) {
	r := record{}
	for {
		_, kind, id, err := p.ReadFieldBegin(ctx)
		if err != nil || kind == thrift.STOP {
			return r, err
		}
		if r[id], err = readValue(ctx, p, kind, depth+1); err != nil {
			return nil, err
		}
	}
}

func readValue(ctx context.Context, p thrift.TProtocol, kind thrift.TType, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("Thrift values nest deeper than %d levels", maxDepth)
	}
	switch kind {
	case thrift.BOOL:
		return p.ReadBool(ctx)
	case thrift.BYTE:
		return p.ReadByte(ctx)
	case thrift.I16:
		return p.ReadI16(ctx)
	case thrift.I32:
		return p.ReadI32(ctx)
	case thrift.I64:
		return p.ReadI64(ctx)
	case thrift.DOUBLE:
		return p.ReadDouble(ctx)
	case thrift.STRING:
		return p.ReadString(ctx)
	case thrift.STRUCT:
		return readRecord(ctx, p, depth)
	case thrift.LIST, thrift.SET:
		return readList(ctx, p, kind, depth)
	case thrift.MAP:
		return readMap(ctx, p, depth)
	}
	return nil, fmt.Errorf("unknown Thrift type %d", kind)
}

// readList also reads sets, which look the same on the wire.
func readList(ctx context.Context, p thrift.TProtocol, kind thrift.TType, depth int) (any, error) {
	element, size, err := p.ReadListBegin(ctx)
	switch {
	case err != nil:
		return nil, err
	case kind == thrift.LIST && element == thrift.STRING:
		return readItems(size, func() (string, error) { return p.ReadString(ctx) })
	case kind == thrift.LIST && element == thrift.STRUCT:
		return readItems(size, func() (record, error) { return readRecord(ctx, p, depth+1) })
	}
	items, err := readItems(size, func() (any, error) { return readValue(ctx, p, element, depth+1) })
	return list{kind, element, items}, err
}

func readItems[T any](size int, read func() (T, error)) ([]T, error) {
	if size == 0 {
		return nil, nil
	}
	items := make([]T, 0, min(size, maxReserved))
	for range size {
		item, err := read()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func readMap(ctx context.Context, p thrift.TProtocol, depth int) (any, error) {
	keyType, valueType, size, err := p.ReadMapBegin(ctx)
	if err != nil {
		return nil, err
	}
	m := mapping{key: keyType, value: valueType}
	for range size {
		key, err := readValue(ctx, p, keyType, depth+1)
		if err != nil {
			return nil, err
		}
		value, err := readValue(ctx, p, valueType, depth+1)
		if err != nil {
			return nil, err
		}
		m.keys, m.values = append(m.keys, key), append(m.values, value)
	}
	if keyType != thrift.STRING || valueType != thrift.STRING {
		return m, nil
	}
	var properties map[string]string
	if size > 0 {
		properties = make(map[string]string, size)
	}
	for i, key := range m.keys {
		properties[key.(string)] = m.values[i].(string)
	}
	return properties, nil
}
