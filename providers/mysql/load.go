package mysql

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"skep/internal/rows"
	"skep/providers"
	"skep/providers/sqltarget"
)

// chunkBytes is the size of a statement's rows, well below any server's max_allowed_packet.
const chunkBytes = 2 << 20

// method is a way to send rows as text, in which a comma ends a value.
type method struct {
	rowStart, rowEnd, null string
	// quote surrounds text, and follows hexPrefix around binary.
	quote, hexPrefix string
	send             func(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, data []byte) error
}

var (
	insert   = method{rowStart: "(", rowEnd: "),", null: "NULL", quote: "'", hexPrefix: "x", send: sendInsert}
	loadData = method{rowEnd: "\n", null: `\N`, send: sendFile}
)

// load encodes one chunk while the server takes the one before.
func (m *method) load(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, source providers.Rows) error {
	var sending errgroup.Group
	var chunk, spare []byte
	flush := func() error {
		if err := sending.Wait(); err != nil || len(chunk) == 0 {
			return err
		}
		data := chunk
		sending.Go(func() error { return m.store(ctx, conn, table, slots, data) })
		chunk, spare = spare[:0], data
		return nil
	}
	err := source(func(b *rows.Batch) error {
		for row := range b.Len {
			if chunk = m.appendRow(chunk, slots, b, row); len(chunk) >= chunkBytes {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if failure := sending.Wait(); err == nil {
		return failure
	}
	return err
}

func (m *method) appendRow(dst []byte, slots []sqltarget.Slot, b *rows.Batch, row int) []byte {
	dst = append(dst, m.rowStart...)
	for i, v := range b.Columns {
		switch class := slots[i].Class; {
		case v.Nulls[row]:
			dst = append(dst, m.null...)
		case class == sqltarget.Integer:
			dst = strconv.AppendInt(dst, v.Ints[row], 10)
		case class == sqltarget.Float:
			// The server reads a double, and the shortest text of the greatest float is past its range.
			dst = rows.AppendFloat(dst, v.Floats[row], 64)
		case class == sqltarget.Decimal:
			dst = v.AppendPrimitive(dst, row)
		case class == sqltarget.Text:
			dst = append(appendEscaped(append(dst, m.quote...), v.Bytes[row]), m.quote...)
		case class == sqltarget.Binary:
			dst = append(hex.AppendEncode(append(append(dst, m.hexPrefix...), m.quote...), v.Bytes[row]), m.quote...)
		default:
			dst = append(v.AppendPrimitive(append(dst, m.quote...), row), m.quote...)
		}
		dst = append(dst, ',')
	}
	return append(dst[:len(dst)-1], m.rowEnd...)
}

// escapes mean the same in a file and in a statement.
var escapes = [256]byte{0: '0', '\n': 'n', '\\': '\\', '\'': '\'', ',': ','}

func appendEscaped(dst, text []byte) []byte {
	start := 0
	for i, c := range text {
		if escapes[c] != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', escapes[c]), i+1
		}
	}
	return append(dst, text[start:]...)
}

var duplicate = regexp.MustCompile(`(?s)Duplicate entry ('.*') for key '(.*\.)?PRIMARY'`)

// store fails on any warning: LOAD DATA LOCAL only warns of what it cuts or skips, even in strict mode.
func (m *method) store(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, data []byte) error {
	const deadlock = 1213
	err := m.send(ctx, conn, table, slots, data)
	if errors.Is(err, &mysql.MySQLError{Number: deadlock}) {
		// Two chunks had the same keys, which the second attempt names.
		err = m.send(ctx, conn, table, slots, data)
	}
	if err == nil {
		err = warning(ctx, conn)
	}
	if match := duplicate.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		return sqltarget.RepeatedKey(match[1])
	}
	return err
}

// warning returns the first warning of the last statement. A server may count warnings without keeping them.
func warning(ctx context.Context, conn *sql.Conn) error {
	kept, err := sqltarget.Query(ctx, conn, "SHOW WARNINGS LIMIT 1")
	if len(kept) > 0 {
		return fmt.Errorf("the server would not store the rows as they are: %s", kept[0][2])
	} else if err != nil {
		return err
	}
	var count int
	if err = conn.QueryRowContext(ctx, "SHOW COUNT(*) WARNINGS").Scan(&count); count > 0 {
		return errors.New("the server would not store the rows as they are: raise its max_error_count to see why")
	}
	return err
}

func sendInsert(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, data []byte) error {
	_, err := conn.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", table, sqltarget.Names(slots, quote), data[:len(data)-1]))
	return err
}

func sendFile(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, data []byte) error {
	file := rand.Text()
	mysql.RegisterReaderHandler(file, func() io.Reader { return bytes.NewReader(data) })
	defer mysql.DeregisterReaderHandler(file)
	var fields, decoded []string
	for i, slot := range slots {
		if fields = append(fields, quote(slot.Name)); slot.Class == sqltarget.Binary {
			fields[i] = "@hex" + strconv.Itoa(i)
			decoded = append(decoded, fmt.Sprintf("%s = UNHEX(%s)", quote(slot.Name), fields[i]))
		}
	}
	statement := fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' (%s)", file, table, strings.Join(fields, ", "))
	if decoded != nil {
		statement += " SET " + strings.Join(decoded, ", ")
	}
	_, err := conn.ExecContext(ctx, statement)
	return err
}
