package text

import "skep/internal/rows"

// fewKeys is how many keys are faster to compare than to hash.
const fewKeys = 16

// keys are those of the map that is being appended to a vector.
type keys struct {
	*rows.Vector
	first int
	seen  map[string]bool
}

func newKeys(v *rows.Vector) keys { return keys{Vector: v.Children[0], first: v.Children[0].Len()} }

// keepLast removes the key just appended if it is NULL or not the first of its value, as Hive does.
func (k *keys) keepLast() bool {
	last := k.Len() - 1
	keep := !k.Nulls[last]
	for i := k.first; keep && i < min(last, k.first+fewKeys); i++ {
		keep = rows.Compare(k.Vector, i, k.Vector, last) != 0
	}
	if keep && last >= k.first+fewKeys {
		if k.seen == nil {
			k.seen = map[string]bool{}
		}
		key := string(k.AppendPrimitive(nil, last))
		keep, k.seen[key] = !k.seen[key], true
	}
	if !keep {
		k.Resize(last)
	}
	return keep
}
