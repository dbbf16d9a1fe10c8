//go:build cluster

package format_test

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"testing"

	"skep/internal/format"
	"skep/internal/rows"
	"skep/internal/testcluster"
	"skep/providers"
)

// BenchmarkDecode reads 3 million rows of 12 mixed columns from memory, on one core.
func BenchmarkDecode(b *testing.B) {
	w := newWarehouse(b, testcluster.Get(b, "hive2"))
	for _, stored := range []string{"orc", "parquet", "avro", "textfile"} {
		b.Run(stored, func(b *testing.B) {
			w.Spark(b, fmt.Sprintf(`CREATE TABLE %s.%s STORED AS %[2]s AS SELECT id, cast(pmod(hash(id), 100000) as int) customer,
				cast(id %% 50 as int) quantity, id %% 3 = 0 paid, rand(1) score, cast(rand(2) as float) weight,
				cast(rand(3) * 10000 as decimal(12,2)) price, concat('status ', id %% 7) status, md5(cast(id as string)) token,
				if(pmod(hash(id), 5) = 0, NULL, concat('note ', id)) note, date_add('2020-01-01', cast(id %% 1000 as int)) day,
				timestamp_micros(1600000000000000 + id * 1234567) created FROM range(0, 3000000, 1, 2)`, w.database, stored))
			source, files := w.source(stored), map[string][]byte{}
			for _, file := range source.Parts[0].Files {
				files[file.Location] = must(providers.ReadFile(b.Context(), w.storage, file.Location))
			}
			source.Open = func(_ context.Context, location string) (format.Handle, error) {
				return memoryFile{bytes.NewReader(files[location])}, nil
			}
			// These files are too large to be read in one piece, which no other test's are.
			must(0, eachBatch(source, func(batch *rows.Batch) error {
				for row, id := range batch.Columns[0].Ints {
					if token := fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, id))); string(batch.Columns[8].Bytes[row]) != token {
						b.Fatalf("%s is not %s", batch.Place(row, 8), token)
					}
				}
				return nil
			}))
			b.ReportAllocs()
			for b.Loop() {
				count := 0
				if must(0, eachBatch(source, func(batch *rows.Batch) error { count += batch.Len; return nil })); count != 3000000 {
					b.Fatalf("read %d rows", count)
				}
			}
		})
	}
}
