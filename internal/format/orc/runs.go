package orc

import (
	"slices"

	"skep/internal/format/input"
	"skep/internal/rows"
)

// longestRun is the most values in a run of any encoding.
const longestRun = 512

// integers reads run-length encoded numbers.
type integers struct {
	*stream
	signed bool
	// decode writes the next run to dst, which has room for the longest, and returns its length.
	decode func(r *integers, dst []int64) int
	buffer []int64
	unread []int64
}

func (r *integers) read(dst []int64) {
	for {
		n := copy(dst, r.unread)
		dst, r.unread = dst[n:], r.unread[n:]
		for len(dst) >= longestRun {
			dst = dst[r.decode(r, dst):]
		}
		if len(dst) == 0 {
			return
		}
		if r.buffer == nil {
			r.buffer = make([]int64, longestRun)
		}
		r.unread = r.buffer[:r.decode(r, r.buffer)]
	}
}

func (r *integers) number(n uint64) int64 {
	if r.signed {
		return unzigzag(n)
	}
	return int64(n)
}

func sequence(dst []int64, first, step int64) int {
	for i := range dst {
		dst[i] = first
		first += step
	}
	return len(dst)
}

func (r *integers) byteRun(dst []int64) int {
	header := int(int8(r.byte()))
	if header >= 0 {
		return sequence(dst[:header+3], int64(int8(r.byte())), 0)
	}
	for i, b := range r.take(-header) {
		dst[i] = int64(int8(b))
	}
	return -header
}

func (r *integers) runV1(dst []int64) int {
	header := int(int8(r.byte()))
	if header >= 0 {
		step := int64(int8(r.byte()))
		return sequence(dst[:header+3], r.number(r.uvarint()), step)
	}
	for i := range -header {
		dst[i] = r.number(r.uvarint())
	}
	return -header
}

var widths = [32]uint{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

func (r *integers) runV2(dst []int64) int {
	const shortRepeat, direct, patchedBase = 0, 1, 2
	header := r.byte()
	if header>>6 == shortRepeat {
		return sequence(dst[:header&7+3], r.number(r.bigEndian(header>>3+1)), 0)
	}
	width := widths[header>>1&31]
	dst = dst[:int(header&1)<<8+int(r.byte())+1]
	switch header >> 6 {
	case direct:
		r.unpack(dst, width)
		if r.signed {
			for i, n := range dst {
				dst[i] = unzigzag(uint64(n))
			}
		}
	case patchedBase:
		r.patched(dst, width)
	default:
		r.deltas(dst, width)
	}
	return len(dst)
}

func (r *integers) bigEndian(size byte) (n uint64) {
	for _, b := range r.take(int(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *integers) deltas(dst []int64, width uint) {
	first, step := r.number(r.uvarint()), unzigzag(r.uvarint())
	// Here the first code stands for no bits at all: every step is the same.
	if width == 1 || len(dst) <= 2 {
		sequence(dst, first, step)
		return
	}
	last, sign := first+step, step>>63|1
	dst[0], dst[1] = first, last
	dst = dst[2:]
	r.unpack(dst, width)
	for i, delta := range dst {
		last += delta * sign
		dst[i] = last
	}
}

func (r *integers) patched(dst []int64, width uint) {
	third, fourth := r.byte(), r.byte()
	baseSize, patchWidth, gapWidth := third>>5+1, widths[third&31], uint(fourth>>5+1)
	base := int64(r.bigEndian(baseSize))
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	r.unpack(dst, width)
	code, _ := slices.BinarySearch(widths[:], patchWidth+gapWidth)
	if code == len(widths) {
		input.Damaged("a patch is wider than 64 bits")
	}
	var list [31]int64
	patches := list[:fourth&31]
	r.unpack(patches, widths[code])
	at := uint64(0)
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(dst)) {
			input.Damaged("a patch lies outside its run")
		}
		dst[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range dst {
		dst[i] += base
	}
}

// flags reads run-length encoded bits.
type flags struct {
	bytes  *integers
	packed []int64
	clear  []bool
	unread []bool
}

// zeros returns, for each of the next n bits, whether it is 0.
func (f *flags) zeros(n int) []bool {
	if missing := n - len(f.unread); missing > 0 {
		f.packed = rows.Sized(f.packed, (missing+7)/8)
		f.bytes.read(f.packed)
		kept := len(f.unread)
		f.clear = rows.Sized(append(f.clear[:0], f.unread...), kept+8*len(f.packed))
		for i, b := range f.packed {
			*(*[8]bool)(f.clear[kept+8*i:]) = zeroBits[byte(b)]
		}
		f.unread = f.clear
	}
	taken := f.unread[:n]
	f.unread = f.unread[n:]
	return taken
}

var zeroBits = func() (table [256][8]bool) {
	for b := range table {
		for bit := range 8 {
			table[b][bit] = b&(0x80>>bit) == 0
		}
	}
	return table
}()
