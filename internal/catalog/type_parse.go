package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxTypeDepth is how deep types may nest.
const MaxTypeDepth = 100

var typeNames = func() map[string]TypeKind {
	names := map[string]TypeKind{"integer": Int, "real": Float, "dec": Decimal, "numeric": Decimal, "timestamplocaltz": TimestampLocalTZ}
	for _, kind := range []TypeKind{
		Void, Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, Decimal, String, Varchar, Char,
		Binary, Date, Timestamp, IntervalYearMonth, IntervalDayTime, Array, Map, Struct, Union,
	} {
		names[string(kind)] = kind
	}
	return names
}()

// TypeNames lists the words that can start a type.
func TypeNames() []string { return slices.Sorted(maps.Keys(typeNames)) }

// UnknownTypeError reports a word that is no type, so that callers can suggest one.
type UnknownTypeError struct{ Word string }

func (e *UnknownTypeError) Error() string { return fmt.Sprintf("%q is not a Hive type", e.Word) }

// ParseType reads a Hive type in any letter case and spacing.
func ParseType(text string) (Type, error) {
	p := typeParser{rest: text}
	t := p.parse(1)
	if p.skipSpace(); p.rest != "" {
		p.expected("the end of the type")
	}
	return t, p.err
}

// typeParser keeps its first error and then reads as if at the end.
type typeParser struct {
	rest string
	err  error
}

func (p *typeParser) parse(depth int) Type {
	if depth > MaxTypeDepth {
		p.fail(fmt.Errorf("the type nests deeper than the limit of %d levels", MaxTypeDepth))
	}
	word := strings.ToLower(p.word("a type"))
	kind, ok := typeNames[word]
	if !ok {
		p.fail(&UnknownTypeError{word})
	}
	t := Type{Kind: kind}
	switch kind {
	case Double:
		p.acceptWords("precision")
	case Timestamp:
		if p.acceptWords("with", "local", "time", "zone") {
			t.Kind = TimestampLocalTZ
		}
	case Decimal:
		t.Precision = 10
		if p.accept('(') {
			t.Precision = p.number("a decimal's precision", 1, 38)
			if p.accept(',') {
				t.Scale = p.number("this decimal's scale", 0, t.Precision)
			}
			p.expect(')')
		}
	case Char:
		t.Length = p.length(kind, 255)
	case Varchar:
		t.Length = p.length(kind, 65535)
	case Array, Map, Struct, Union:
		t.Fields = p.fields(kind, depth)
	default:
	}
	return t
}

func (p *typeParser) length(kind TypeKind, most int) int {
	if !p.accept('(') {
		p.fail(fmt.Errorf("%s needs a length, as in %[1]s(20)", kind))
	}
	defer p.expect(')')
	return p.number("the length of a "+string(kind), 1, most)
}

func (p *typeParser) fields(kind TypeKind, depth int) []Field {
	p.expect('<')
	var fields []Field
	seen := map[string]bool{}
	for more := true; more; more = p.accept(',') {
		var field Field
		if kind == Struct {
			field.Name = p.fieldName()
			if seen[Fold(field.Name)] {
				p.fail(fmt.Errorf("the struct has two fields named %q", field.Name))
			}
			seen[Fold(field.Name)] = true
			p.expect(':')
		}
		field.Type = p.parse(depth + 1)
		if p.acceptWords("comment") {
			p.fail(fmt.Errorf("the metastore keeps no comments inside a type: move that of %q to the column's comment", field.Name))
		}
		fields = append(fields, field)
	}
	p.expect('>')
	switch {
	case kind == Array && len(fields) != 1:
		p.fail(fmt.Errorf("an array takes one type, as in array<int>, not %d", len(fields)))
	case kind == Map && len(fields) != 2:
		p.fail(fmt.Errorf("a map takes two types, as in map<string,int>, not %d", len(fields)))
	case kind == Map && fields[0].Type.IsNested():
		p.fail(fmt.Errorf("a map's key cannot be of type %s: use a primitive type", fields[0].Type.Kind))
	}
	return fields
}

// fieldName drops back-ticks, as Hive does before it stores a type.
func (p *typeParser) fieldName() string {
	quoted := p.accept('`')
	name := strings.TrimSpace(p.take("a field name", func(r rune) bool {
		return isWordRune(r) || r == '.' || r == '$' || r == ' '
	}))
	if quoted && !p.accept('`') {
		p.expected("a closing back-tick (field names hold only letters, digits, spaces and _ . $)")
	}
	return name
}

func (p *typeParser) number(what string, least, most int) int {
	word := p.word("a number")
	n, err := strconv.Atoi(word)
	if err != nil || n < least || n > most {
		p.fail(fmt.Errorf("%s must be from %d to %d, not %s", what, least, most, word))
	}
	return n
}

func (p *typeParser) word(what string) string { return p.take(what, isWordRune) }

func (p *typeParser) take(what string, fits func(rune) bool) string {
	p.skipSpace()
	rest := strings.TrimLeftFunc(p.rest, fits)
	taken := p.rest[:len(p.rest)-len(rest)]
	if taken == "" {
		p.expected(what)
		return ""
	}
	p.rest = rest
	return taken
}

func (p *typeParser) acceptWords(words ...string) bool {
	ahead := *p
	for _, word := range words {
		ahead.skipSpace()
		if r, _ := utf8.DecodeRuneInString(ahead.rest); !isWordRune(r) || !strings.EqualFold(ahead.word(word), word) {
			return false
		}
	}
	*p = ahead
	return true
}

func (p *typeParser) accept(c byte) bool {
	p.skipSpace()
	if p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *typeParser) expect(c byte) {
	if !p.accept(c) {
		p.expected(strconv.Quote(string(c)))
	}
}

func (p *typeParser) expected(what string) {
	if p.rest == "" {
		p.fail(fmt.Errorf("expected %s, but the type ends", what))
		return
	}
	p.fail(fmt.Errorf("expected %s at %.20q", what, p.rest))
}

func (p *typeParser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *typeParser) skipSpace() { p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
