package config

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"skep/internal/catalog"
)

// The endings of configuration files and of variable files.
const (
	Suffix     = ".hcl"
	VarsSuffix = ".vars"
)

// folder is a module as it is written.
type folder struct {
	dir         string
	definitions []*definition
}

// definition is a top-level block, or one local value, before evaluation.
type definition struct {
	kind     *blockType
	typeName string
	labels   []string
	key      string // its address within the module
	header   hcl.Range
	source   statement
	parsed   *hclsyntax.Body // only of a local value
}

// Files lists the configuration files of a folder.
func Files(dir string) ([]string, error) { return filesEnding(dir, Suffix) }

func filesEnding(dir, suffix string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); !entry.IsDir() && strings.HasSuffix(name, suffix) && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func (l *loader) relative(path string) string {
	if relative, err := filepath.Rel(l.dir, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return path
}

// readFolder returns nil after an error, which it reports at the module's call.
func (l *loader) readFolder(dir string, call hcl.Range) *folder {
	if known := l.folders[dir]; known != nil {
		return known
	}
	paths, err := Files(dir)
	if err != nil {
		l.errorf(call, "Cannot read the configuration", "%v.", err)
		return nil
	}
	misnamed, _ := filesEnding(dir, Suffix+".txt") // as Notepad saves a new file
	for _, path := range misnamed {
		l.add(SeverityWarning, fileStart(l.relative(path)), "File not read", "Only *"+Suffix+" files are configuration. Take .txt off its name, or move it away.")
	}
	if len(paths) == 0 {
		l.errorf(call, "No configuration files", "There is no *%s file in %s. `skep init` writes one to start from.", Suffix, dir)
		return nil
	}
	files := make([][]*definition, len(paths))
	inParallel(len(paths), func(i int) { files[i] = l.readFile(paths[i]) })

	f := &folder{dir: dir}
	seen := map[string]*definition{}
	for _, d := range slices.Concat(files...) {
		if first := seen[d.key]; first != nil && !d.kind.repeatable {
			l.errorf(d.header, "Declared twice", "%s is already declared at %s. Keep one of them.", d.key, position(first.header))
			continue
		}
		seen[d.key] = d
		f.definitions = append(f.definitions, d)
	}
	l.folders[dir] = f
	return f
}

func (l *loader) readFile(path string) []*definition {
	name := l.relative(path)
	src, err := readText(path)
	if err != nil {
		l.reportSyntax(failure(fileStart(name), "Cannot read the file", "%v.", err))
		return nil
	}
	l.showLinesOf(name, src)
	return l.defineAll(name, src)
}

func (l *loader) defineAll(name string, src []byte) []*definition {
	statements, diagnostics := split(name, src, 0)
	l.reportSyntax(diagnostics)
	var definitions []*definition
	for _, s := range statements {
		if l.full() {
			break
		}
		definitions = append(definitions, l.define(s)...)
	}
	return definitions
}

func fileStart(name string) hcl.Range {
	return hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos}
}

func parseStatement(s statement) (*hclsyntax.Body, hcl.Diagnostics) {
	s.src = shieldSource(s.src, hclsyntax.LexConfig)
	if block := parsePlain(s); block != nil {
		return &hclsyntax.Body{Blocks: hclsyntax.Blocks{block}}, nil
	}
	file, diagnostics := hclsyntax.ParseConfig(s.src, s.file, s.start())
	return file.Body.(*hclsyntax.Body), diagnostics
}

// parse returns nil after a syntax error.
func (l *loader) parse(s statement) *hclsyntax.Body {
	body, diagnostics := parseStatement(s)
	if !l.reportSyntax(diagnostics) {
		return nil
	}
	if mayRepeat(s.src) {
		l.meter(body)
	}
	return body
}

// parseHeader reads a block's type and labels without its body.
func parseHeader(s statement) *hclsyntax.Block {
	s.src = append(slices.Clip(s.src[:s.brace]), "{}"...)
	if body, diagnostics := parseStatement(s); len(diagnostics) == 0 && len(body.Blocks) == 1 {
		return body.Blocks[0]
	}
	return nil
}

// blockKey is the address of a block within its module.
func blockKey(typeName string, labels []string) string {
	key := unshield(strings.Join(append([]string{typeName}, labels...), "."))
	if kind := blockTypes[typeName]; kind != nil && kind.foldLabels {
		return catalog.Fold(key)
	}
	return key
}

func (l *loader) define(s statement) []*definition {
	block := parseHeader(s)
	if block == nil || block.Type == "variable" && bytes.Contains(s.src, []byte("sensitive")) {
		end := hcl.Pos{Line: s.line + bytes.Count(bytes.TrimSpace(s.src), []byte("\n"))}
		if block != nil || s.brace == 0 {
			l.hideLines(hcl.Range{Filename: s.file, Start: s.start(), End: end})
		}
	}
	if block == nil {
		if body := l.parse(s); body != nil {
			for _, a := range body.Attributes {
				l.errorf(a.NameRange, "Argument outside a block",
					"%q must be inside a block. Values for variables belong in a *%s file, given with -var-file.", a.Name, VarsSuffix)
			}
		}
		return nil
	}
	kind := blockTypes[block.Type]
	switch {
	case kind == nil:
		l.errorf(block.TypeRange, "Unsupported block type", "There is no %q block.%s", block.Type,
			cmp.Or(terraformBlocks[block.Type], offer(block.Type, slices.Sorted(maps.Keys(blockTypes)))))
		return nil
	case !l.checkLabels(block, kind.labels):
		return nil
	case block.Type == "locals":
		return l.defineLocals(s)
	}
	for i, label := range block.Labels {
		block.Labels[i] = strings.TrimSpace(unshield(label))
		if block.Labels[i] == "" || strings.ContainsAny(label, `.[]"`) {
			l.errorf(block.LabelRanges[i], "Invalid label", `A label is part of an address: it cannot be empty or hold any of . [ ] "`)
			return nil
		}
	}
	return []*definition{{kind: kind, typeName: block.Type, labels: block.Labels,
		key: blockKey(block.Type, block.Labels), header: block.DefRange(), source: s}}
}

func (l *loader) checkLabels(block *hclsyntax.Block, want []string) bool {
	if len(block.Labels) == len(want) {
		return true
	}
	form := block.Type
	for _, label := range want {
		form += ` "` + strings.ToUpper(label) + `"`
	}
	l.errorf(block.DefRange(), "Wrong number of labels", "Write it as: %s { … }", form)
	return false
}

// inParallel calls work with 0 to n-1, on all cores.
func inParallel(n int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}
