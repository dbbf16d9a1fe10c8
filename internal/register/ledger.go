package register

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"hash/fnv"

	"skep/providers"
)

// ledger remembers, in a fixed size, the folders or files whose schemas have
// been read. Each adds a hash of its name, inode, size and time to one of the
// sums. Where a sum changes, only the entries of that sum are read again.
type ledger [256]uint64

func (l *ledger) slot(entry providers.FileInfo) int {
	return int(crc32.ChecksumIEEE([]byte(entry.Location))) % len(l)
}

func (l *ledger) add(entry providers.FileInfo) {
	hash := fnv.New64a()
	fmt.Fprint(hash, entry.Location, entry.ID, entry.Size, entry.Modified.UnixNano())
	l[l.slot(entry)] += hash.Sum64()
}

// doubt has the entry read again next time.
func (l *ledger) doubt(entry providers.FileInfo) { l[l.slot(entry)]++ }

func (l *ledger) agrees(other *ledger, entry providers.FileInfo) bool {
	return l[l.slot(entry)] == other[l.slot(entry)]
}

func (l *ledger) memo() json.RawMessage {
	data, _ := binary.Append(nil, binary.LittleEndian, l) // of a fixed size
	memo, _ := json.Marshal(data)
	return memo
}

// readLedger returns an empty one for any other memo, so that all is read.
func readLedger(memo json.RawMessage) (l ledger) {
	var data []byte
	if json.Unmarshal(memo, &data) == nil {
		_, _ = binary.Decode(data, binary.LittleEndian, &l)
	}
	return l
}
