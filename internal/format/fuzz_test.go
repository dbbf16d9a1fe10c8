package format_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/hamba/avro/v2/ocf"

	"skep/internal/format"
	"skep/internal/rows"
)

// readSome fails the test on a batch that breaks the vectors' rules. Errors are a right answer to bad input.
func readSome(t *testing.T, source format.Source) {
	batches := 0
	_ = eachBatch(source, func(b *rows.Batch) error {
		for i, v := range b.Columns {
			if v.Len() != b.Len {
				t.Fatalf("column %d has %d of %d rows", i, v.Len(), b.Len)
			}
			for row := range min(b.Len, 50) {
				_, _ = v.AppendJSON(nil, b.Len-1-row)
			}
		}
		if batches++; batches > 4 {
			return errors.New("enough")
		}
		return nil
	})
}

func fuzzFiles(f *testing.F, name string) {
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, err := format.Describe(name, bytes.NewReader(data), int64(len(data))); err == nil {
			readSome(t, source(name, d.Columns, nil, map[string][]byte{"f": data}))
		}
	})
}

func addSamples(f *testing.F, name string) {
	for _, s := range samples(f, name) {
		if len(s.data) < 30_000 {
			f.Add(s.data)
		}
	}
}

func FuzzORC(f *testing.F) {
	addSamples(f, "orc")
	fuzzFiles(f, "orc")
}

func FuzzParquet(f *testing.F) {
	addSamples(f, "parquet")
	fuzzFiles(f, "parquet")
}

func FuzzAvro(f *testing.F) {
	f.Add(avroFile(f, ocf.Null, 3, "text"))
	fuzzFiles(f, "avro")
}

func FuzzText(f *testing.F) {
	f.Add("1\x011.5e3\x012020-01-02 03:04:05.6\x01a\\\x01b\x01k\x031\x042\x02l\x011\x02x\r\n")
	f.Add(`{"n":1,"d":1.5,"t":"2020-01-02","s":"\u00e9","m":{"k":[1]},"o":{"b":"YQ==","z":"2020-01-02 03:04:05 UTC"}}`)
	f.Add(`"a ""b""",c\"d, "e"`)
	const list = "n int, d decimal(38,3), t timestamp, s char(2), m map<string,array<double>>, u uniontype<date,boolean>, o struct<b:binary,z:timestamplocaltz>"
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"text", "csv", "json"} {
			readSome(t, textTable(name, list, nil, content))
		}
		readSome(t, textTable("text", list, settings{"escape.delim": `\`, "skip.footer.line.count": "1"}, content))
	})
}
