package hdfs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// message is one of Hadoop's protocol buffers. The library keeps their Go types
// to itself but registers them, so they are reached by their names in Hadoop's
// .proto files.
type message struct{ protoreflect.Message }

// fields are values by field name: Go scalars, an enum value's name, a message,
// a list of messages, or the fields of a nested message.
type fields map[string]any

func newMessage(name protoreflect.FullName, values fields) message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(name)
	if err != nil {
		panic(fmt.Sprint(name, ": ", err))
	}
	return message{kind.New()}.with(values)
}

// method describes a call of the NameNode.
func method(name string) protoreflect.MethodDescriptor {
	service, _ := protoregistry.GlobalFiles.FindDescriptorByName("hadoop.hdfs.ClientNamenodeProtocol")
	return service.(protoreflect.ServiceDescriptor).Methods().ByName(protoreflect.Name(name))
}

func newRequest(name string, values fields) message {
	return newMessage(method(name).Input().FullName(), values)
}

func newReply(name string, values fields) message {
	return newMessage(method(name).Output().FullName(), values)
}

func (m message) field(name string) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(protoreflect.Name(name))
}

func (m message) with(values fields) message {
	for name, value := range values {
		field := m.field(name)
		switch value := value.(type) {
		case fields:
			message{m.Mutable(field).Message()}.with(value)
		case message:
			m.Set(field, protoreflect.ValueOfMessage(value.Message))
		case []message:
			m.Clear(field)
			for _, item := range value {
				m.Mutable(field).List().Append(protoreflect.ValueOfMessage(item.Message))
			}
		default:
			if field.Enum() != nil {
				value = field.Enum().Values().ByName(protoreflect.Name(value.(string))).Number()
			}
			m.Set(field, protoreflect.ValueOf(value))
		}
	}
	return m
}

func (m message) has(name string) bool               { return m.Has(m.field(name)) }
func (m message) get(name string) protoreflect.Value { return m.Get(m.field(name)) }
func (m message) text(name string) string            { return m.get(name).String() }
func (m message) child(name string) message          { return message{m.get(name).Message()} }

func (m message) enum(name string) string {
	if value := m.field(name).Enum().Values().ByNumber(m.get(name).Enum()); value != nil {
		return string(value.Name())
	}
	return ""
}

func (m message) list(name string) []message {
	list := m.get(name).List()
	items := make([]message, list.Len())
	for i := range items {
		items[i] = message{list.Get(i).Message()}
	}
	return items
}

// packet is its length, and then each message after its own length.
func packet(messages ...message) ([]byte, error) {
	data := make([]byte, 4, 256)
	for _, m := range messages {
		var err error
		if data, err = appendDelimited(data, m); err != nil {
			return nil, err
		}
	}
	binary.BigEndian.PutUint32(data, uint32(len(data)-4))
	return data, nil
}

func appendDelimited(data []byte, m message) ([]byte, error) {
	encoded, err := proto.Marshal(m.Interface())
	return protowire.AppendBytes(data, encoded), err
}

// maxPacket is the Java client's limit.
const maxPacket = 128 << 20

var errNotRPC = errors.New("its answer is not Hadoop RPC: is that the NameNode's RPC port (often 8020), and not its web port?")

func readPacket(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxPacket {
		return nil, errNotRPC
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// take fills m from the front of a packet's data and returns the rest.
func take(data []byte, m message) ([]byte, error) {
	encoded, size := protowire.ConsumeBytes(data)
	if size < 0 || proto.Unmarshal(encoded, m.Interface()) != nil {
		return nil, errNotRPC
	}
	return data[size:], nil
}
