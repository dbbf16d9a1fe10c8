package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// plainParser builds the tree that HCL's parser would, at a tenth of the cost. It
// knows only blocks and arguments that are plain strings, which are nearly all
// of a large configuration, and hands any other item of a block to HCL.
type plainParser struct {
	statement
	at        int
	lineStart int
	// failed: there is a syntax error, which is for HCL to describe.
	failed bool
}

// parsePlain returns nil unless the statement is a block without errors.
func parsePlain(s statement) *hclsyntax.Block {
	p := &plainParser{statement: s}
	p.skipSpace()
	block := p.block(p.name())
	if block == nil || p.at < len(p.src) {
		return nil
	}
	return block
}

// pos is right only while the line so far is ASCII.
func (p *plainParser) pos() hcl.Pos {
	return hcl.Pos{Line: p.line, Column: p.at - p.lineStart + 1, Byte: p.offset + p.at}
}

func (p *plainParser) peek() byte {
	if p.at < len(p.src) {
		return p.src[p.at]
	}
	return 0
}

func (p *plainParser) skipSpace() {
	for p.peek() == ' ' || p.peek() == '\t' {
		p.at++
	}
}

// take moves over a token and the space after it.
func (p *plainParser) take(length int) hcl.Range {
	start := p.pos()
	p.at += length
	end := p.pos()
	p.skipSpace()
	return hcl.Range{Filename: p.file, Start: start, End: end}
}

// endLine moves to the next line, if at most a comment is left of this one.
func (p *plainParser) endLine() bool {
	rest := p.src[p.at:]
	if len(rest) > 0 && rest[0] != '\n' && rest[0] != '#' && !bytes.HasPrefix(rest, []byte("//")) {
		return false
	}
	p.at = min(lineEnd(p.src, p.at)+1, len(p.src))
	p.line, p.lineStart = p.line+1, p.at
	return true
}

// name returns "" if there is none.
func (p *plainParser) name() (string, hcl.Range) {
	rest, length := p.src[p.at:], 0
	for length < len(rest) && (rest[length] == '_' || 'a' <= rest[length] && rest[length] <= 'z') {
		length++
	}
	return string(rest[:length]), p.take(length)
}

// text returns "" unless a string follows that stands for itself.
func (p *plainParser) text() (string, hcl.Range) {
	if p.peek() == '"' {
		rest := p.src[p.at+1:]
		for i, c := range rest {
			if c == '"' && i > 0 {
				return string(rest[:i]), p.take(i + 2)
			}
			if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '$' || c == '%' {
				break
			}
		}
	}
	return "", hcl.Range{}
}

func (p *plainParser) attribute(name string, nameRange hcl.Range) *hclsyntax.Attribute {
	if name == "" || p.peek() != '=' {
		return nil
	}
	equals := p.take(1)
	text, quoted := p.text()
	if text == "" {
		return nil
	}
	inner := quoted
	inner.Start.Byte, inner.Start.Column = inner.Start.Byte+1, inner.Start.Column+1
	inner.End.Byte, inner.End.Column = inner.End.Byte-1, inner.End.Column-1
	parts := []hclsyntax.Expression{&hclsyntax.LiteralValueExpr{Val: cty.StringVal(text), SrcRange: inner}}
	return &hclsyntax.Attribute{Name: name, NameRange: nameRange, EqualsRange: equals,
		Expr: &hclsyntax.TemplateExpr{Parts: parts, SrcRange: quoted}, SrcRange: hcl.RangeBetween(nameRange, quoted)}
}

// block reads on to the end of the block's last line.
func (p *plainParser) block(typeName string, typeRange hcl.Range) *hclsyntax.Block {
	block := &hclsyntax.Block{Type: typeName, TypeRange: typeRange}
	for label, at := p.text(); label != ""; label, at = p.text() {
		block.Labels, block.LabelRanges = append(block.Labels, label), append(block.LabelRanges, at)
	}
	if typeName == "" || p.peek() != '{' {
		return nil
	}
	block.OpenBraceRange = p.take(1)
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	var only *hclsyntax.Attribute
	severalLines := p.endLine()
	if severalLines {
		p.items(body)
	} else if p.peek() != '}' {
		if only = p.attribute(p.name()); only == nil {
			return nil
		}
	}
	if p.failed || p.peek() != '}' {
		return nil
	}
	block.Body, block.CloseBraceRange = body, p.take(1)
	if body.SrcRange = hcl.RangeBetween(block.OpenBraceRange, block.CloseBraceRange); only != nil {
		body.Attributes[only.Name], body.SrcRange = only, only.SrcRange
	}
	body.EndRange = hcl.Range{Filename: p.file, Start: body.SrcRange.End, End: body.SrcRange.End}
	if !p.endLine() {
		p.failed = severalLines // or each block around it would be parsed once more
		return nil
	}
	return block
}

// items reads up to the brace that closes a body.
func (p *plainParser) items(body *hclsyntax.Body) {
	for !p.failed {
		before := *p
		switch p.skipSpace(); {
		case p.at == len(p.src):
			p.failed = true
		case p.peek() == '}':
			return
		case p.endLine(), p.plainItem(body), p.failed:
		default:
			*p = before
			p.otherItem(body)
		}
	}
}

func (p *plainParser) plainItem(body *hclsyntax.Body) bool {
	name, at := p.name()
	if p.peek() == '=' {
		a := p.attribute(name, at)
		return a != nil && p.endLine() && p.add(body, a)
	}
	block := p.block(name, at)
	if block != nil {
		body.Blocks = append(body.Blocks, block)
	}
	return block != nil
}

func (p *plainParser) add(body *hclsyntax.Body, a *hclsyntax.Attribute) bool {
	p.failed = p.failed || body.Attributes[a.Name] != nil
	body.Attributes[a.Name] = a
	return !p.failed
}

// otherItem has HCL parse the item that starts on this line.
func (p *plainParser) otherItem(body *hclsyntax.Body) {
	s := splitter{src: p.src, at: p.at, frames: []frame{{}}}
	for s.at < len(s.src) && !s.step() {
	}
	src := p.src[p.at:s.at]
	file, diagnostics := hclsyntax.ParseConfig(src, p.file, p.pos())
	p.failed = len(diagnostics) > 0 || bytes.HasPrefix(src, []byte("\ufeff")) // which HCL skips only at a file's start
	item := file.Body.(*hclsyntax.Body)
	for _, a := range item.Attributes {
		p.add(body, a)
	}
	body.Blocks = append(body.Blocks, item.Blocks...)
	p.at, p.lineStart, p.line = s.at, s.at, p.line+bytes.Count(src, []byte("\n"))
}
