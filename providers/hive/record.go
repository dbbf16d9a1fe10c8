package hive

import (
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/internal/catalog"
)

// record is a Thrift struct by field id. Generated bindings would lose the
// fields that they do not know. A value is a bool, int8, int16, int32, int64,
// float64, string, record, []string, []record, map[string]string, list or mapping.
type record map[int16]any

// list is a set, or a list of neither strings nor structs.
type list struct {
	kind, element thrift.TType
	items         []any
}

// mapping is a map other than from strings to strings.
type mapping struct {
	key, value   thrift.TType
	keys, values []any
}

// get returns a field, or the zero value if it is absent or has another type.
func get[T any](r record, id int16) T {
	value, _ := r[id].(T)
	return value
}

// take removes a field and returns it, so that what stays is what nobody knew.
func take[T any](r record, id int16) T {
	value, ok := r[id].(T)
	if ok {
		delete(r, id)
	}
	return value
}

// text sets a string, but leaves out an empty one as Java would: servers and
// engines treat "" as a path or a class name.
func (r record) text(id int16, value string) record {
	if value != "" {
		r[id] = value
	}
	return r
}

func (r record) drop(ids ...int16) {
	for _, id := range ids {
		delete(r, id)
	}
}

// without removes the fields that have their usual values.
func (r record) without(usual record) record {
	for id, value := range usual {
		if reflect.DeepEqual(r[id], value) {
			delete(r, id)
		}
	}
	return r
}

// with adds the usual values of the fields that are absent.
func (r record) with(usual record) record {
	merged := make(record, len(r)+len(usual))
	maps.Copy(merged, usual)
	maps.Copy(merged, r)
	return merged
}

// nest keeps what is left of an inner struct, if anything.
func (r record) nest(id int16, rest record) {
	if len(rest) > 0 {
		r[id] = rest
	}
}

func (r record) extra() catalog.Extra {
	if len(r) == 0 {
		return nil
	}
	return appendValue(nil, r)
}

func fromExtra(extra catalog.Extra) (record, error) {
	if len(extra) == 0 {
		return record{}, nil
	}
	buffer := thrift.NewTMemoryBuffer()
	buffer.Buffer.Write(extra)
	r, err := readRecord(context.Background(), newProtocol(buffer), 0)
	if err != nil {
		return nil, fmt.Errorf("the saved metastore fields are damaged: %w", err)
	}
	return r, nil
}

func newProtocol(transport thrift.TTransport) thrift.TProtocol {
	return thrift.NewTBinaryProtocolConf(transport, &thrift.TConfiguration{
		MaxMessageSize: math.MaxInt32, TBinaryStrictRead: new(true),
	})
}
