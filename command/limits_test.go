package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"skep/internal/skeptest"
)

// capped runs skep with 2 GiB of memory and a minute of processor time.
func capped(folder *skeptest.Folder, arguments ...string) (string, error) {
	skep := folder.Command(arguments...)
	cmd := exec.Command("sh", append([]string{"-c", `ulimit -d 2097152; ulimit -t 60; exec "$@"`, "sh"}, skep.Args...)...)
	cmd.Dir, cmd.Env = skep.Dir, skep.Env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// chain defines local.a0 as first, and each further one by putting the one before for PREVIOUS.
func chain(length int, first, next string) string {
	var text strings.Builder
	for i := range length {
		fmt.Fprintf(&text, "locals { a%d = %s }\n", i+1, strings.ReplaceAll(next, "PREVIOUS", fmt.Sprint("local.a", i)))
	}
	return text.String() + "locals { a0 = " + first + " }\n"
}

func TestASiteFileOfManyElementsFitsInMemory(t *testing.T) {
	if os.Getenv("SKEP_TEST_FULL") == "" {
		t.Skip("takes seconds; set SKEP_TEST_FULL=1")
	}
	folder := skeptest.New(t)
	folder.Write("cluster.hcl", `cluster "c" { conf_dir = "conf" }`)
	folder.Write("conf/hive-site.xml", "<configuration>"+strings.Repeat("<a/>", 4e6)+"</configuration>")
	if output, _ := capped(folder, "doctor"); !strings.Contains(output, "hive.metastore.uris is in none") {
		t.Errorf("%.600s", output)
	}
}

func TestConfigurationsPastALimitAreRefused(t *testing.T) {
	local := func(value string) string { return "locals {\n  x = " + value + "\n}\n" }
	table := func(inside string) string { return "table \"d\" \"t\" {\n" + inside + "\n}\n" }
	nest := func(open, middle, end string, depth int) string {
		return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
	}
	aliases := "a0: &a0 [x, x]"
	for i := range 40 {
		aliases += fmt.Sprintf(`\na%d: &a%[1]d [*a%d, *a%[2]d]`, i+1, i)
	}
	const megabyte = `format("%01000000d", 0)`
	for name, c := range map[string]struct {
		text, want string
		slow       bool
	}{
		"file":            {want: "limit of 256 MiB"},
		"block":           {text: local(`"` + strings.Repeat("x", 17<<20) + `"`), want: "16 MiB"},
		"brackets":        {text: local(nest("[", "", "]", 1e6)), want: "200 levels"},
		"blocks":          {text: nest("a {\n", "", "}\n", 1e5), want: "200 levels"},
		"templates":       {text: local(nest(`"${`, "1", `}"`, 1e6)), want: "200 levels"},
		"operators":       {text: local(strings.Repeat("1+", 1e6) + "1"), want: "10000 operators"},
		"negations":       {text: local(strings.Repeat("!", 1e6) + "true"), want: "10000 operators"},
		"directives":      {text: local(`"` + strings.Repeat("%{if true}", 1e5) + `"`), want: "10000 operators"},
		"type":            {text: table(`column "c" { type = "` + nest("array<", "int", ">", 1e6) + `" }`), want: "100"},
		"modules":         {text: `module "m" { source = "./m" }`, want: "nest 20 deep"},
		"instances":       {text: table("for_each = { for p in setproduct(range(710), range(710)) : \"${p[0]}_${p[1]}\" => 1 }"), want: "500000 blocks", slow: true},
		"turns":           {text: chain(1, "range(1000)", "[for a in PREVIOUS : [for b in PREVIOUS : [for c in PREVIOUS : c]]]"), want: "10000000 times", slow: true},
		"product":         {text: local("setproduct(range(999), range(999), range(999))"), want: "2000000 elements"},
		"doubled text":    {text: chain(40, `"0123456789"`, `"${PREVIOUS}${PREVIOUS}"`), want: "64 MiB"},
		"doubled list":    {text: chain(40, "1", "[PREVIOUS, PREVIOUS]"), want: "2000000 elements", slow: true},
		"deep value":      {text: chain(20_000, "1", "[PREVIOUS]"), want: "200 levels"},
		"text in a loop":  {text: chain(1, megabyte, `"%{for a in range(1000)}%{for b in range(1000)}${PREVIOUS}%{endfor}%{endfor}"`), want: "256 MiB of text", slow: true},
		"repeated text":   {text: chain(1, megabyte, `"`+strings.Repeat("${PREVIOUS}", 5000)+`"`), want: "256 MiB of text", slow: true},
		"joined text":     {text: chain(1, megabyte, `join("", flatten([for a in range(100) : [for b in range(100) : PREVIOUS]]))`), want: "64 MiB"},
		"separator":       {text: chain(1, megabyte, `join(PREVIOUS, split("", substr(PREVIOUS, 0, 9999)))`), want: "64 MiB"},
		"replacement":     {text: chain(1, megabyte, `replace(PREVIOUS, "0", PREVIOUS)`), want: "64 MiB"},
		"width":           {text: local(`format("%9999999999s", "")`), want: "64 MiB"},
		"indent":          {text: local(`indent(9999999999, "a\nb")`), want: "64 MiB"},
		"number":          {text: table("comment = 1e99999999"), want: "number"},
		"number as text":  {text: local("tostring(1e99999999)"), want: "number"},
		"digits":          {text: local(strings.Repeat("9", 9e6)), want: "number"},
		"variable":        {text: "variable \"n\" {\ntype = number\ndefault = \"1e99999999\"\n}\n" + local("tostring(var.n)"), want: "number"},
		"parsed number":   {text: local(`upper(tonumber("1e99999999"))`), want: "number"},
		"heredoc":         {text: local("<<A\n" + strings.Repeat("a\n", 1e6) + "A"), want: "50000 line breaks"},
		"split":           {text: chain(1, megabyte, `split("", "`+strings.Repeat("${PREVIOUS}", 60)+`")`), want: "2000000 elements"},
		"JSON":            {text: local(`jsondecode("` + nest("[", "", "]", 1e6) + `")`), want: "max depth"},
		"YAML":            {text: local(`yamldecode("` + nest("[", "", "]", 1e6) + `")`), want: "max depth"},
		"aliases in YAML": {text: local(`yamldecode("` + aliases + `")`), want: "2000000 elements"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.slow && os.Getenv("SKEP_TEST_FULL") == "" {
				t.Skip("takes seconds to reach; set SKEP_TEST_FULL=1")
			}
			folder := skeptest.New(t)
			folder.Write("cluster.hcl", `cluster "c" { metastore = "embedded:.c" }`)
			for depth := 1; name == "modules" && depth < 30; depth++ {
				folder.Write(strings.Repeat("m/", depth)+"main.hcl", c.text)
			}
			if folder.Write("main.hcl", c.text); c.text == "" {
				if err := os.Truncate(filepath.Join(folder.Dir, "main.hcl"), 1<<40); err != nil {
					t.Fatal(err)
				}
			}
			output, err := capped(folder, "validate")
			if fmt.Sprint(err) != "exit status 1" || !strings.Contains(strings.Join(strings.Fields(output), " "), c.want) {
				t.Errorf("%v, without %q in:\n%.600s", err, c.want, output)
			}
		})
	}
}
