package sitefiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func configuration(parts ...string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + strings.Join(parts, "\n") + "</configuration>"
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestValues(t *testing.T) {
	t.Setenv("SET", "x")
	t.Setenv("EMPTY", "")
	site, err := Load(folder(t, map[string]string{
		"core-site.xml": "\uFEFF<?xml version=\"1.0\"?>\r\n<?xml-stylesheet type=\"text/xsl\" href=\"configuration.xsl\"?>\r\n" + configuration(
			property("overridden", "core"), property("emptied", "core"),
			"<property><name>final</name><value>core</value><final>true</final></property>",
			property("\r\n spaced\t", "\r\n  a ,\r\n b,, \r\n"),
			"<!-- "+property("commented", "x")+" -->",
			`<property name="attributes" value="short"/>`,
			property("cdata", "<![CDATA[a<b]]>&amp;"),
			configuration(property("nested", "deep")),
			`<xi:include href="parts/one.xml"/>`,
			`<xi:include href="none.xml"><xi:fallback>`+property("fallback", "used")+`</xi:fallback></xi:include>`,
			property("references", "${overridden}/${name.${nested}}/${unknown}"), property("name.deep", "inner"),
			property("environment", "${env.SET} ${env:SET} ${env.EMPTY:-a} [${env.EMPTY-b}] ${env.NOT_SET-c-d} ${env.NOT_SET}"),
			property("loop", "${loop}"), property("new", ""), property("old", "old"),
		),
		"parts/one.xml": configuration(`<xi:include href="two.xml"/>`),
		"parts/two.xml": property("included", "twice"),
		"hive-site.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + configuration(
			property("overridden", "hive"), property("emptied", ""), property("final", "hive"), property("latin", "mj\xf6d")),
	}))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"overridden": "hive", "emptied": "core", "final": "core", "commented": "", "attributes": "short", "cdata": "a<b&",
		"nested": "deep", "included": "twice", "fallback": "used", "references": "hive/inner/${unknown}", "latin": "mjöd",
		"environment": "x x a [] c-d ${env.NOT_SET}", "loop": "${loop}",
	} {
		if got := site.Get(key); got != want {
			t.Errorf("%s = %q, want %q", key, got, want)
		}
	}
	if got := strings.Join(site.List("spaced"), "|"); got != "a|b" {
		t.Errorf("list = %q", got)
	}
	if site.Get("new", "old") != "old" || site.With(map[string]string{"old": "set"}).Get("final", "old") != "set" {
		t.Error("the wrong one of two names counts")
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no <configuration>",
		"<configuration>\n<property>\n</conf>": "line 3",
		"<html/>":                              "<html>",
		configuration(`<xi:include href="gone.xml"/>`):                                          "includes gone.xml",
		configuration(`<xi:include href="hive-site.xml"/>`):                                     "include itself",
		strings.Repeat("<configuration>", 20000):                                                "nest 1000 deep",
		configuration() + "\n" + property("a", "b"):                                             "<property> on line",
		configuration(strings.Repeat(" ", maxFileSize/4), `<xi:include href="hive-site.xml"/>`): "with all that it includes",
		"<configuration>" + strings.Repeat(" ", maxFileSize):                                    "at most 16 MiB",
	} {
		_, err := Load(folder(t, map[string]string{"hive-site.xml": text}))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "hive-site.xml") {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func TestReferencesCannotExplode(t *testing.T) {
	site := Site{values: map[string]string{"a": strings.Repeat("${a}", 100)}}
	if size := len(site.Get("a")); size > maxValue {
		t.Errorf("a value grew to %d bytes", size)
	}
}

func TestDiscover(t *testing.T) {
	hive := func(uri string) string { return configuration(property("hive.metastore.uris", uri)) }
	core := func(uri string) string { return configuration(property("fs.defaultFS", uri)) }
	root := folder(t, map[string]string{
		"hive/conf/hive-site.xml": hive("etc"), "hadoop/conf/core-site.xml": core("beside"),
		"whole/hive-site.xml": hive("whole"), "whole/core-site.xml": core("whole"),
		"other/core-site.xml": core("other"), "other/hdfs-site.xml": configuration(property("dfs.nameservices", "other")),
	})
	in := func(name string) string {
		if name == "" {
			return ""
		}
		return filepath.Join(root, name)
	}
	for _, test := range []struct{ confDir, hiveVariable, hadoopVariable, want string }{
		{"", "", "", "//"},
		{"hive/conf", "whole", "", "etc/beside/"},
		{"hive/conf", "", "other", "etc/other/other"},
		{"whole", "hive/conf", "other", "whole/whole/"},
		{"", "hive/conf", "other", "etc/other/other"},
	} {
		t.Setenv("HIVE_CONF_DIR", in(test.hiveVariable))
		t.Setenv("HADOOP_CONF_DIR", in(test.hadoopVariable))
		site, err := Discover(in(test.confDir))
		if got := site.Get("hive.metastore.uris") + "/" + site.Get("fs.defaultFS") + "/" + site.Get("dfs.nameservices"); err != nil || got != test.want {
			t.Errorf("%+v gives %s, %v", test, got, err)
		}
	}
	if _, err := Discover(in("mistyped")); err == nil || !strings.Contains(err.Error(), "has no hive-site.xml") {
		t.Errorf("a mistyped conf_dir gives %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(configuration(property("a", "${b}${env.X:-y}"), `<property name="b" value="${a}" final="true"/>`))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			t.Skip("it could name any file of this machine")
		}
		if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		site, _ := Load(dir)
		for key := range site.values {
			if value := site.Get(key); value != strings.TrimSpace(value) || len(value) > maxValue+3*len(text) {
				t.Errorf("%s = %.100q", key, value)
			}
		}
	})
}
