package config

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"skep/internal/catalog"
)

func (b *body) partitions(table *catalog.Table, cluster Cluster) []Partition {
	var partitions []Partition
	seen := map[string]bool{}
	b.blocks("partition", nil, func(b *body) {
		partition := Partition{Location: b.location("location", cluster)}
		given, ok := b.textMap("values")
		if !ok {
			b.require("values")
		}
		if !ok || b.instance.unknown {
			return
		}
		if partition.Values = b.partitionValues(table.PartitionKeys, given); partition.Values == nil {
			return
		}
		name := catalog.PartitionName(table.PartitionKeys, partition.Values)
		b.checkLength("values", "partition's name", name, maxPartitionName)
		if seen[name] {
			b.errorf(b.header, "Declared twice", "The partition %s is declared already.", name)
		}
		seen[name] = true
		partitions = append(partitions, partition)
	})
	return partitions
}

// partitionValues puts values in the order of their keys, or returns nil after an error.
func (b *body) partitionValues(keys []catalog.Column, given map[string]string) []string {
	if len(keys) == 0 {
		b.errorf(b.header, "Partition without keys", "The table has no partition_key block, so it has no partitions.")
		return nil
	}
	values, valid := make([]string, len(keys)), true
	for name, text := range given {
		i := catalog.ColumnIndex(keys, catalog.Fold(name))
		if i < 0 {
			b.invalid("values", "The table has no partition key %q.%s", name, offer(name, catalog.ColumnNames(keys)))
			valid = false
			continue
		}
		value, ok := canonicalValue(keys[i].Type, text)
		if !ok {
			b.invalid("values", "%q is no value for the key %q, which is of type %s.", text, name, keys[i].Type)
			valid = false
		}
		b.checkLength("values", "value of "+name, value, maxPartitionValue)
		values[i] = value
	}
	if valid && (len(given) != len(keys) || slices.Contains(values, "")) {
		b.invalid("values", "It needs one value for each partition key: %s.", strings.Join(catalog.ColumnNames(keys), ", "))
		valid = false
	}
	if !valid {
		return nil
	}
	return values
}

var (
	integerBits  = map[catalog.TypeKind]int{catalog.TinyInt: 8, catalog.SmallInt: 16, catalog.Int: 32, catalog.BigInt: 64}
	decimalValue = regexp.MustCompile(`^(?:\+|(-))?0*(\d*?)(?:\.(\d*?)0*)?$`)
)

// canonicalValue spells a partition value as Hive's ADD PARTITION would store it.
func canonicalValue(keyType, text string) (string, bool) {
	if text == catalog.DefaultPartitionValue || text == "" {
		return text, text != ""
	}
	t, _ := catalog.ParseType(keyType)
	trimmed := strings.TrimSpace(text)
	switch t.Kind {
	case catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt:
		n, err := strconv.ParseInt(trimmed, 10, integerBits[t.Kind])
		return strconv.FormatInt(n, 10), err == nil
	case catalog.Date:
		day, err := time.Parse("2006-1-2", trimmed)
		return day.Format(time.DateOnly), err == nil
	case catalog.Timestamp:
		_, err := time.Parse(time.DateTime, trimmed)
		return trimmed, err == nil
	case catalog.Boolean:
		word := strings.ToLower(trimmed)
		return word, word == "true" || word == "false"
	case catalog.Float, catalog.Double:
		_, err := strconv.ParseFloat(trimmed, 64)
		return trimmed, err == nil
	case catalog.Decimal:
		parts := decimalValue.FindStringSubmatch(trimmed)
		if parts == nil || !strings.ContainsAny(trimmed, "0123456789") {
			return "", false
		}
		sign, whole, fraction := parts[1], parts[2], parts[3]
		if whole+fraction == "" {
			return "0", true
		}
		return strings.TrimSuffix(sign+cmp.Or(whole, "0")+"."+fraction, "."), len(whole) <= t.Precision-t.Scale && len(fraction) <= t.Scale
	case catalog.Char, catalog.Varchar:
		return text, len([]rune(text)) <= t.Length
	default:
		return text, true
	}
}
