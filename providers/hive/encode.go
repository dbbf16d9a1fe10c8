package hive

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

func encodeCall(name string, sequence int32, arguments record) []byte {
	out := binary.BigEndian.AppendUint32(nil, thrift.VERSION_1|uint32(thrift.CALL))
	return appendValue(appendValue(appendValue(out, name), sequence), arguments)
}

// appendValue writes Thrift's binary protocol, the same bytes for the same value.
func appendValue(out []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		if v {
			return append(out, 1)
		}
		return append(out, 0)
	case int8:
		return append(out, byte(v))
	case int16:
		return binary.BigEndian.AppendUint16(out, uint16(v))
	case int32:
		return binary.BigEndian.AppendUint32(out, uint32(v))
	case int64:
		return binary.BigEndian.AppendUint64(out, uint64(v))
	case float64:
		return binary.BigEndian.AppendUint64(out, math.Float64bits(v))
	case string:
		return append(appendSize(out, len(v)), v...)
	case record:
		for _, id := range slices.Sorted(maps.Keys(v)) {
			out = binary.BigEndian.AppendUint16(append(out, byte(typeOf(v[id]))), uint16(id))
			out = appendValue(out, v[id])
		}
		return append(out, thrift.STOP)
	case []string:
		return appendItems(out, thrift.STRING, v)
	case []record:
		return appendItems(out, thrift.STRUCT, v)
	case list:
		return appendItems(out, v.element, v.items)
	case map[string]string:
		out = appendSize(append(out, thrift.STRING, thrift.STRING), len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			out = appendValue(appendValue(out, key), v[key])
		}
		return out
	case mapping:
		out = appendSize(append(out, byte(v.key), byte(v.value)), len(v.keys))
		for i, key := range v.keys {
			out = appendValue(appendValue(out, key), v.values[i])
		}
		return out
	}
	panic(fmt.Sprintf("%T is no Thrift value", value))
}

func appendSize(out []byte, size int) []byte { return binary.BigEndian.AppendUint32(out, uint32(size)) }

func appendItems[T any](out []byte, element thrift.TType, items []T) []byte {
	out = appendSize(append(out, byte(element)), len(items))
	for _, item := range items {
		out = appendValue(out, item)
	}
	return out
}

func typeOf(value any) thrift.TType {
	switch v := value.(type) {
	case bool:
		return thrift.BOOL
	case int8:
		return thrift.BYTE
	case int16:
		return thrift.I16
	case int32:
		return thrift.I32
	case int64:
		return thrift.I64
	case float64:
		return thrift.DOUBLE
	case string:
		return thrift.STRING
	case record:
		return thrift.STRUCT
	case list:
		return v.kind
	case map[string]string, mapping:
		return thrift.MAP
	}
	return thrift.LIST
}
