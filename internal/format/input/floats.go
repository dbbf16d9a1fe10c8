package input

import (
	"encoding/binary"
	"math"
)

// Floats decodes little-endian numbers of 4 bytes.
func Floats(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:])))
	}
}

// Doubles decodes little-endian numbers of 8 bytes.
func Doubles(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:]))
	}
}
