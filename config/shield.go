package config

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"
)

// cty rewrites every string to Unicode's form NFC, but to a metastore or a file
// system "é" and "e\u0301" differ. So while text is inside cty, each character
// that NFC could touch is moved up to planes 4 to 6, which Unicode leaves empty.
const (
	shieldStart = 0x40000
	shieldSize  = 0x30000
)

func unstable(r rune) bool {
	if r < 0x300 || r >= shieldSize {
		return false
	}
	text := string(r)
	return !norm.NFC.PropertiesString(text).BoundaryBefore() || !norm.NFC.IsNormalString(text)
}

func isShield(r rune) bool { return r >= shieldStart && r < shieldStart+shieldSize }

func shield(text string) string {
	return strings.Map(func(r rune) rune {
		if unstable(r) {
			return r + shieldStart
		}
		return r
	}, text)
}

func unshield(text string) string {
	return strings.Map(func(r rune) rune {
		if isShield(r) {
			return r - shieldStart
		}
		return r
	}, text)
}

// Writable reports whether a configuration can hold the text exactly.
func Writable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, isShield)
}

// ctyString and goString are the only ways for text into cty and out of it.
func ctyString(text string) cty.Value { return cty.StringVal(shield(text)) }
func goString(value cty.Value) string { return unshield(value.AsString()) }

var unicodeEscape = regexp.MustCompile(`\\(\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})`)

// shieldEscapes shields the characters that are spelt as \u escapes.
func shieldEscapes(quoted string) string {
	return unicodeEscape.ReplaceAllStringFunc(quoted, func(escape string) string {
		if code, err := strconv.ParseInt(escape[2:], 16, 32); err == nil && unstable(rune(code)) {
			return string(rune(code) + shieldStart)
		}
		return escape
	})
}

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// shieldSource shields the string literals of HCL source.
func shieldSource(src []byte, lex lexer) []byte {
	if !bytes.Contains(src, []byte(`\u`)) && !bytes.Contains(src, []byte(`\U`)) && !bytes.ContainsFunc(src, unstable) {
		return src
	}
	tokens, _ := lex(src, "", hcl.InitialPos) // the parser reports the same errors
	var out []byte
	done := 0
	for _, token := range tokens {
		text := string(token.Bytes)
		if token.Type == hclsyntax.TokenQuotedLit {
			text = shieldEscapes(text)
		} else if token.Type != hclsyntax.TokenStringLit {
			continue
		}
		out = append(append(out, src[done:token.Range.Start.Byte]...), shield(text)...)
		done = token.Range.End.Byte
	}
	return append(out, src[done:]...)
}
