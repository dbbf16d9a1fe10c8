package carbon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// Real structs nest 6 deep, and the largest, the footer of a wide table, has some 100,000 values.
const (
	maxDepth  = 32
	maxValues = 4 << 20
)

// record is a Thrift struct, by field number. A field of another type than expected reads as absent.
type record map[int16]any

func field[T any](r record, id int16) T {
	value, _ := r[id].(T)
	return value
}

func list[T any](r record, id int16) []T {
	var items []T
	for _, value := range field[[]any](r, id) {
		if item, ok := value.(T); ok {
			items = append(items, item)
		}
	}
	return items
}

// decoder reads structs in the compact protocol. Memory grows with the bytes
// read, never with a length that the input claims.
type decoder struct {
	input    *bufio.Reader
	protocol *thrift.TCompactProtocol
	values   int
}

func newDecoder(r io.Reader) *decoder {
	input := bufio.NewReaderSize(r, 32<<10)
	return &decoder{input: input, protocol: thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: input}, nil)}
}

func (d *decoder) more() bool {
	_, err := d.input.Peek(1)
	return !errors.Is(err, io.EOF)
}

// next reads a struct that must have the required fields.
func (d *decoder) next(required ...int16) (record, error) {
	d.values = 0
	r, err := d.record(0)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it ends too early")
	} else if err != nil {
		return nil, err
	}
	for _, id := range required {
		if r[id] == nil {
			return nil, fmt.Errorf("field %d is missing", id)
		}
	}
	return r, nil
}

func (d *decoder) record(depth int) (record, error) {
	ctx, r := context.Background(), record{}
	if _, err := d.protocol.ReadStructBegin(ctx); err != nil {
		return nil, err
	}
	for {
		_, kind, id, err := d.protocol.ReadFieldBegin(ctx)
		if err != nil {
			return nil, err
		}
		if kind == thrift.STOP {
			return r, d.protocol.ReadStructEnd(ctx)
		}
		if r[id], err = d.value(kind, depth+1); err != nil {
			return nil, err
		}
	}
}

func (d *decoder) value(kind thrift.TType, depth int) (any, error) {
	if d.values++; depth > maxDepth || d.values > maxValues {
		return nil, fmt.Errorf("it nests deeper than %d or has more than %d values", maxDepth, maxValues)
	}
	ctx, p := context.Background(), d.protocol
	switch kind {
	case thrift.BOOL:
		return p.ReadBool(ctx)
	case thrift.I32, thrift.I64:
		return p.ReadI64(ctx)
	case thrift.STRING:
		data, err := p.ReadBinary(ctx)
		return string(data), err
	case thrift.STRUCT:
		return d.record(depth)
	case thrift.LIST, thrift.SET:
		element, count, err := p.ReadListBegin(ctx)
		if err != nil {
			return nil, err
		}
		return d.items(count, depth, element)
	case thrift.MAP:
		key, element, count, err := p.ReadMapBegin(ctx)
		if err != nil {
			return nil, err
		}
		return d.items(count, depth, key, element)
	default:
		return nil, thrift.Skip(ctx, p, kind, 1)
	}
}

// items reads a list, or a map as keys and values in turn.
func (d *decoder) items(count, depth int, kinds ...thrift.TType) ([]any, error) {
	items := []any{}
	for i := range count * len(kinds) {
		item, err := d.value(kinds[i%len(kinds)], depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func stringMap(r record, id int16) map[string]string {
	pairs, out := list[string](r, id), map[string]string{}
	for i := 1; i < len(pairs); i += 2 {
		out[pairs[i-1]] = pairs[i]
	}
	return out
}
