package format_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"skep/internal/format"
)

type settings = map[string]string

func textTable(name, list string, s settings, content string) format.Source {
	return source(name, columns(list), s, map[string][]byte{"data": []byte(content)})
}

func TestKnownText(t *testing.T) {
	table := func(name, list string, s settings, files ...string) format.Source {
		contents := map[string][]byte{}
		for _, file := range files {
			contents[file] = sharedFile(t, "text", file)
		}
		return source(name, columns(list), s, contents)
	}
	expect(t, table("text", "a string, b array<string>, c array<map<string,string>>, d map<string,array<string>>", nil, "create_nested_type.txt"),
		`a0|["b00","b01"]|[{"c001":"C001","c002":"C002"},{"c011":null,"c012":"C012"}]|{"d01":["d011","d012"],"d02":["d021","d022"]}`,
		`a1|["b10"]|[{"c001":"C001","c002":"C002"}]|{"d01":["d011","d012"],"d02":null}`,
		`a2|[]|[{"c001":null,"c002":"C002"},{"c011":"C011","c012":"C012"}]|{"d01":[null,"d012"],"d02":["d021","d022"]}`,
		"a3|NULL|NULL|NULL")
	raw := strings.Split(strings.TrimSpace(string(sharedFile(t, "text", "escape_crlf.txt"))), "\n")
	breaks := strings.NewReplacer(`\n`, "\n", `\r`, "\r")
	expect(t, table("text", "a string, b string", settings{"field.delim": "|"}, "escape_crlf.txt"), raw...)
	expect(t, table("text", "a string, b string", settings{"field.delim": "|", "escape.delim": `\`, "serialization.escape.crlf": "true"}, "escape_crlf.txt"),
		breaks.Replace(raw[0]), breaks.Replace(raw[1]))
	expect(t, table("text", "name string", settings{"serialization.encoding": "ISO8859_1"}, "encoding_iso-8859-1.txt"),
		"Müller,Thomas", "Jørgensen,Jørgen", "Peña,Andrés", "Nåm,Fæk")
	expect(t, table("csv", "words string, int1 int, tinyint1 tinyint", settings{"quoteChar": "'", "escapeChar": `\`}, "opencsv-data.txt"),
		"why hello there|42|3", "another record|98|4", "third record|45|5")
	expect(t, table("text", "c1 int, c2 double", settings{"field.delim": ",", "skip.header.line.count": "2"}, "table_with_header_2.gz"), "1|2", "3|4", "5|6")

	const four = "col1 string, col2 string, col3 int, col4 int"
	var commas, thorns []string
	for _, first := range []string{`one`, `one,one`, `one\`, `one\,one`, `one\\`} {
		commas = append(commas, first+"|two|3|4")
		thorns = append(thorns, strings.NewReplacer(",", "\xfe", `\`, "\xea").Replace(first)+"|two|3|4")
	}
	expect(t, table("text", four, settings{"field.delim": ",", "escape.delim": `\`}, "text-comma-backslash-newline.txt"), commas...)
	expect(t, table("text", four, settings{"field.delim": "-2", "escape.delim": "-22"}, "text-thorn-ecirc-newline.txt"), thorns...)

	framed := table("text", "name string, message string, id int", settings{"field.delim": "\t", "skip.header.line.count": "1", "skip.footer.line.count": "2"},
		"header_footer_table_1/0001.txt", "header_footer_table_1/0002.txt", "header_footer_table_1/0003.txt")
	framed.Columns = []string{"ID"}
	expect(t, framed, "1", "2", "3", "4", "5", "11", "12", "13", "14", "15", "22")

	deflated := table("text", "key int, value string", nil, "lt100.txt.deflate")
	if lines, _ := tryRead(deflated); len(lines) != 84 || lines[0] != "86|val_86" {
		t.Errorf("got %q", lines)
	}
	if err := eachBatch(deflated, checkSums(t, map[int]int64{0: 4202})); err != nil {
		t.Error(err)
	}
}

func TestCompressedText(t *testing.T) {
	content := []byte("1\n2\n")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(content)
	_ = w.Close()
	frame := func(blocks ...[]byte) []byte {
		data := binary.BigEndian.AppendUint32(nil, uint32(len(content)))
		for _, block := range blocks {
			data = append(binary.BigEndian.AppendUint32(data, uint32(len(block))), block...)
		}
		return data
	}
	encoder, _ := zstd.NewWriter(nil)
	bzipped, _ := hex.DecodeString("425a68393141592653594b950bbb000001480000103000200030cc0c7a8271772453850904b950bbb0")
	for name, data := range map[string][]byte{
		"a.gz": zipped.Bytes(), "a.zst": encoder.EncodeAll(content, nil), "a.bz2": bzipped,
		"a.snappy": frame(s2.EncodeSnappy(nil, content[:1]), s2.EncodeSnappy(nil, content[1:])),
		"a.lz4":    frame(append([]byte{4 << 4}, content...)),
	} {
		expect(t, source("text", columns("n int"), nil, map[string][]byte{name: bytes.Repeat(data, 2)}), "1", "2", "1", "2")
		expectError(t, source("text", columns("n int"), nil, map[string][]byte{name: data[:len(data)-2]}), "/t/"+name+": decompressing")
	}
}

func TestLinesAcrossReads(t *testing.T) {
	want := append(series("%d", 1, 400_000), strings.Repeat("x", 5<<20))
	content := "head\r\n" + strings.Join(want, "\r\n") + "\r\nfoot\r\nfoot"
	got, err := tryRead(textTable("text", "s string", settings{"skip.header.line.count": "1", "skip.footer.line.count": "2"}, content))
	if err != nil || strings.Join(got, ",") != strings.Join(want, ",") {
		t.Errorf("read %d of %d lines: %v", len(got), len(want), err)
	}
}

func TestJSON(t *testing.T) {
	const list = "id int, s string, m map<string,int>"
	expect(t, textTable("json", list, nil, "\ufeff"+`{"ID":1,"s":{"a": 1},"m":{"k":1,"k":2}}`+"\r\n\r\n"+`{"_col0":"2"}`), `1|{"a": 1}|{"k":2}`, "2|NULL|NULL")
	expectError(t, textTable("json", list, nil, "{}\n{\"id\":"), "/t/data: row 2: the line is not one JSON object")
	expectError(t, textTable("json", list, nil, `{"id":"x"}`), `row 1: id: "x" is no int`)
}
