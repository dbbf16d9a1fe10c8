package examples_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skep/config"
	"skep/internal/skeptest"
)

// TestFolders applies each example, with its dev.vars if it has one, and takes it
// back. One that names a real cluster is only validated.
func TestFolders(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			folder := copyOf(t, entry.Name())
			folder.Must("fmt", "-check", "-diff", "-recursive")
			folder.Must("validate")
			inputs, flags := config.Inputs{Validate: true}, []string(nil)
			files, _ := fs.Glob(os.DirFS(folder.Dir), "*"+config.VarsSuffix)
			for _, file := range files {
				folder.Must("validate", "-var-file="+file)
				if file == "dev.vars" {
					inputs.Vars, flags = []config.Var{{File: file}}, []string{"-var-file=" + file}
				}
			}
			cfg, _ := config.Load(folder.Dir, inputs)
			if slices.ContainsFunc(cfg.Clusters, func(c config.Cluster) bool { return !c.IsEmbedded() }) {
				return
			}
			if output := folder.Apply(flags...); !strings.Contains(output, "Apply complete!") {
				t.Fatal(output)
			}
			folder.Must(append([]string{"rollback", "-auto-approve"}, flags...)...)
			if left := folder.Must(append([]string{"state", "list"}, flags...)...); left != "" {
				t.Errorf("the rollback left:\n%s", left)
			}
		})
	}
}

// copyOf leaves out what a run in the example's own folder has written.
func copyOf(t *testing.T, example string) *skeptest.Folder {
	folder := skeptest.New(t)
	if err := os.CopyFS(folder.Dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	for _, written := range []string{".sandbox", "skep.state"} {
		if err := os.RemoveAll(filepath.Join(folder.Dir, written)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestDemo(t *testing.T) {
	t.Parallel()
	skep := skeptest.New(t).Command()
	demo := exec.Command("./demo.sh", skep.Path)
	demo.Env = skep.Env
	output, err := demo.CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?s)1 to destroy.*Rollback complete!.*JP,Japan.*No changes.*2 rows into tickets.*2 rows past the watermark.*Rollback complete!`).Match(output) {
		t.Fatalf("%v\n%s", err, output)
	}
}

// TestPipelines runs the skep commands of the workflow and of atlantis.yaml, with the embedded cluster as production.
func TestPipelines(t *testing.T) {
	t.Parallel()
	for _, file := range []string{".github/workflows/skep.yml", "atlantis.yaml"} {
		folder := copyOf(t, "warehouse")
		folder.Write("prod.vars", read(t, "warehouse/dev.vars"))
		words := strings.NewReplacer(`"`, "", "$RUNNER_TEMP", t.TempDir(), "$PLANFILE", "default.tfplan")
		for _, command := range regexp.MustCompile(`(?m)^ +(?:-? ?run: )?skep ([^|>\n]+)`).FindAllStringSubmatch(read(t, "warehouse/"+file), -1) {
			folder.Must(strings.Fields(words.Replace(command[1]))...)
		}
		folder.Settled("-var-file=prod.vars")
	}
}

func TestHCLInDocsParses(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	readme, _ := filepath.Glob("../README.md")
	blocks := 0
	for _, page := range append(pages, readme...) {
		for _, block := range regexp.MustCompile("(?ms)^ *```hcl\n(.*?)^ *```").FindAllStringSubmatch(read(t, page), -1) {
			blocks++
			if _, diagnostics := config.Format(page, []byte(block[1])); diagnostics.HasErrors() {
				t.Errorf("%v\nin:\n%s", diagnostics, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("the docs hold no HCL")
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
