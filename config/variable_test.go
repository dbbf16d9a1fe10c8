package config

import (
	"encoding/json"
	"strings"
	"testing"
)

func outputs(c *Config) map[string]string {
	all := map[string]string{}
	for _, o := range c.Outputs {
		all[o.Name] = string(o.JSON)
	}
	return all
}

func TestLaterValuesWin(t *testing.T) {
	var text string
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		text += "variable \"" + name + "\" { default = \"default\" }\n"
	}
	c := load(t, Inputs{
		Env:  []string{"SKEP_VAR_b=env", "SKEP_VAR_c=env", "SKEP_VAR_other=1", "SKEP_VAR_typed={ n = \"1\" }"},
		Vars: []Var{{Assignment: "d=flag"}, {File: "prod.vars"}, {Assignment: "e=x=y"}},
	}, "main.hcl", text+`
variable "typed" { type = object({ n = number, s = optional(string, "z") }) }
output "o" { value = [var.a, var.b, var.c, var.d, var.e, var.typed] }`,
		"x.auto.vars", "c = \"auto\"\nd = \"auto\"", "prod.vars", "\ufeffd = \"file\"\r\ne = \"file\"\r\n")
	equal(t, outputs(c)["o"], `["default","env","auto","file","x=y",{"n":1,"s":"z"}]`)
}

func TestValuesForNoVariable(t *testing.T) {
	for want, given := range map[string]Var{
		`Did you mean "stage"?`: {Assignment: "stag=1"}, "p.vars:1:1": {File: "p.vars"},
		"NAME=VALUE": {Assignment: "stage"}, "ending .vars": {File: "main.hcl"}, "no such file": {File: "nope"},
	} {
		got := refused(t, Inputs{Vars: []Var{given}}, "main.hcl", `variable "stage" { default = 1 }`, "p.vars", "x = 1")
		if !strings.Contains(got.Error(), want) {
			t.Errorf("%v gives %v", given, got)
		}
	}
}

func TestValidationNeedsNoValues(t *testing.T) {
	text := `
variable "x" {}
variable "s" {
  type = string
  validation {
    condition     = startswith(var.s, "a")
    error_message = "No."
  }
}
cluster "c" { metastore = env("METASTORE") }
module "m" {
  source   = "./m"
  for_each = var.x
  name     = each.key
}
view "d" "v" { query = module.m["a"].anything }
table "d" "t" {
  for_each = var.x
  name     = each.key
  kind     = "transactional"
  format   = var.s
  location = "${var.s}/x"
  dynamic "column" {
    for_each = var.x
    labels   = [column.key]
    content { type = column.value }
  }
  primary_key { columns = ["id"] }
  partition { values = var.x }
}`
	module := "variable \"name\" {}\ndatabase \"d\" { name = var.name }"
	load(t, Inputs{Validate: true}, "main.hcl", text, "m/m.hcl", module)
	got := refused(t, Inputs{Validate: true}, "main.hcl", strings.Replace(text, "{ type =", "{ typ =", 1), "m/m.hcl", module)
	equal(t, len(got), 2)
}

const secretVariable = "variable \"s\" { sensitive = true }\n"

var secretInputs = Inputs{Env: []string{"SKEP_VAR_s=hunter2"}}

func TestSensitiveValuesInProperties(t *testing.T) {
	c := load(t, secretInputs, "main.hcl", secretVariable+"cluster \"c\" { metastore = \"thrift://${var.s}\" }\n"+
		inTable("properties = merge({ a = 1 }, { url = \"x:${var.s}\" })\nserde { properties = { p = var.s, q = 2 } }"))
	equal(t, c.Tables[0].SensitiveKeys, []string{"url", "p"})
	equal(t, c.Tables[0].Table.Properties["url"], "x:hunter2")
	equal(t, c.Secrets, []string{"thrift://hunter2", "x:hunter2", "hunter2"})
}

func TestNoErrorShowsASecret(t *testing.T) {
	for _, text := range []string{
		inTable("comment = var.s"), inTable("name = upper(var.s)"), inTable("for_each = toset([var.s])"),
		inTable("format = var.s"), inTable("allow = [var.s]"), inTable("properties = { (var.s) = 1 }"),
		inTable(`properties = { ("x${var.s}") = 1 }`), inTable(`comment = lookup({ a = "b" }, var.s, "c")`),
		inTable("properties = { a = tonumber(var.s) }"), inTable("properties = { a = file(var.s) }"),
		inTable(`properties = { a = [for x in split(",", var.s) : tonumber(x)][0] }`),
		inTable(`properties = { for x in split(",", "${var.s},${var.s}") : x => 1 }`),
		inTable(`comment = templatefile("t.tpl", { s = var.s })`), inTable(`properties = { a = templatefile("bad.tpl", { s = var.s }) }`),
		inTable(`comment = sensitive("hunter2")`), inTable("properties = { p = var.s }") + "\noutput \"o\" { value = table.d.t }",
		`output "o" { value = [var.s] }`, `cluster "d" { metastore = var.s }`,
		nested(`variable "n"`, "type = number", "sensitive = true", `default = "hunter2"`),
		nested(`variable "n"`, "default = 1", nested("validation", "condition = false", "error_message = var.s")),
	} {
		shown, _ := json.Marshal(refused(t, secretInputs, "main.hcl", secretVariable+remote+text, "t.tpl", "a${s}", "bad.tpl", "${tonumber(s)}"))
		if strings.Contains(strings.ToLower(string(shown)), "hunter2") {
			t.Errorf("%s\ngives %s", text, shown)
		}
	}
	for _, values := range []string{`s = "hunter2`, "s = hunter2", `s = ["hunter2"] + 1`, `s = "a${hunter2}"`} {
		shown, _ := json.Marshal(refused(t, Inputs{}, "main.hcl", secretVariable, "a.auto.vars", values))
		if strings.Contains(string(shown), "hunter2") {
			t.Errorf("%s gives %s", values, shown)
		}
	}
}

func TestFunctions(t *testing.T) {
	for expr, want := range map[string]string{
		`[length("añb"), length({ a = 1 }), length([1, 2]), sum([1, 2]), index(["a", "b"], "b"), one([]), one([4])]`: "[3,1,2,3,1,null,4]",
		`[alltrue([]), alltrue([true, false]), anytrue([false, true]), anytrue([])]`:                                 "[true,false,true,false]",
		`[coalesce(null, "", "a"), lookup({ a = 1 }, "a"), lookup({ a = 1 }, "b", null), try(tonumber("x"), 0)]`:     `["a",1,null,0]`,
		`[replace("a.b", ".", "_"), replace("a12", "/[0-9]+/", "n"), base64decode(base64encode("é")), md5("")]`:      `["a_b","an","é","d41d8cd98f00b204e9800998ecf8427e"]`,
		`[yamldecode("a: [1]"), jsondecode("{\"a\":true}"), csvdecode(file("d/c.csv")), setproduct([1], ["a"])]`:     `[{"a":[1]},{"a":true},[{"a":"1"}],[[1,"a"]]]`,
		`[templatefile("t.tpl", { xs = [1, 2] }), fileset(".", "**/*.csv"), fileexists("nope")]`:                     `["1;2;",["d/c.csv"],false]`,
		`[env("SET"), env("UNSET", "d"), nonsensitive(sensitive("a"))]`:                                              `["1","d","a"]`,
	} {
		c := load(t, Inputs{Env: []string{"SET=1"}}, "main.hcl", `output "o" { value = `+expr+` }`,
			"t.tpl", "%{ for x in xs }${x};%{ endfor }", "d/c.csv", "\ufeffa\r\n1\r\n")
		equal(t, outputs(c)["o"], want)
	}
}

// Each of these changes under Unicode's normal form NFC.
func TestTextIsNotNormalised(t *testing.T) {
	const odd = "e\u0301 \u212b \u1112\u1161\u11ab \uf900 \u0958 a\u0323\u0307\u0323"
	c := load(t, Inputs{Env: []string{"E=" + odd}, Vars: []Var{{Assignment: "v=" + odd}}}, "f.txt", odd, "main.hcl", remote+"variable \"v\" {}\n"+inTable(`
properties = {
  literal = "`+odd+`", escaped = "e\u0301", joined = join("", ["e", "\U00000301"]), kept = "\\u0301"
  env = env("E"), variable = var.v, file = file("f.txt"), json = jsondecode("\"e\\u0301\""), "`+odd+`" = "key"
  heredoc = <<TEXT
`+odd+`\u0301
TEXT
}
column "`+odd+`" { type = "int" }`))
	table := c.Tables[0].Table
	equal(t, table.Properties, map[string]string{
		"EXTERNAL": "TRUE", "literal": odd, "escaped": "e\u0301", "joined": "e\u0301", "kept": `\u0301`, "env": odd,
		"variable": odd, "file": odd, "json": "e\u0301", odd: "key", "heredoc": odd + "\\u0301\n",
	})
	equal(t, table.Storage.Columns[0].Name, strings.ToLower(odd))
}

func TestSensitiveValuesInSiteProperties(t *testing.T) {
	c := load(t, secretInputs, "main.hcl", secretVariable+`cluster "c" {
  metastore = "thrift://host"
  site      = { token = var.s, "ssl.password" = "plain", port = 1 }
}`)
	equal(t, c.Clusters[0].Site, map[string]string{"token": "hunter2", "ssl.password": "plain", "port": "1"})
	equal(t, c.Secrets, []string{"hunter2", "plain"})
}
