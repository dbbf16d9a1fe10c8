package orc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"skep/internal/format/input"
)

// message is an encoded Protocol Buffers message. The field numbers in this
// package are those of the specification's orc_proto.proto.
type message []byte

// value is one field: a number, or bytes.
type value struct {
	number uint64
	bytes  message
}

func (v value) signed() int64 { return protowire.DecodeZigZag(v.number) }

// all yields each occurrence of a field.
func (m message) all(field protowire.Number) iter.Seq[value] {
	return func(yield func(value) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, n := protowire.ConsumeTag(rest)
			rest = rest[consumed(n):]
			var v value
			switch kind {
			case protowire.VarintType:
				v.number, n = protowire.ConsumeVarint(rest)
			case protowire.BytesType:
				v.bytes, n = protowire.ConsumeBytes(rest)
			default:
				n = protowire.ConsumeFieldValue(number, kind, rest)
			}
			if rest = rest[consumed(n):]; number == field && !yield(v) {
				return
			}
		}
	}
}

func consumed(n int) int {
	if n < 0 {
		input.Damaged("its metadata cannot be decoded")
	}
	return n
}

func (m message) find(field protowire.Number) (value, bool) {
	for v := range m.all(field) {
		return v, true
	}
	return value{}, false
}

func (m message) bytes(field protowire.Number) message {
	v, _ := m.find(field)
	return v.bytes
}

// count returns a field that is a length, a count or a code; 0 if it is absent.
func (m message) count(field protowire.Number) int64 {
	v, _ := m.find(field)
	if v.number >= 1<<56 {
		input.Damaged("its metadata states a length of %d", v.number)
	}
	return int64(v.number)
}

func (m message) list(field protowire.Number) (list []message) {
	for v := range m.all(field) {
		list = append(list, v.bytes)
	}
	return list
}

// numbers returns a repeated number, packed or not.
func (m message) numbers(field protowire.Number) (numbers []uint64) {
	for v := range m.all(field) {
		if v.bytes == nil {
			numbers = append(numbers, v.number)
		}
		for rest := v.bytes; len(rest) > 0; {
			number, n := protowire.ConsumeVarint(rest)
			numbers, rest = append(numbers, number), rest[consumed(n):]
		}
	}
	return numbers
}
