package launch

import "path/filepath"

const hadoopScript = "tool/hadoop"

// Jobs run inside the JVM that submits them.
var mapredSite = settings{
	"mapreduce.framework.name":                      "local",
	"mapreduce.task.io.sort.mb":                     "8",
	"mapreduce.client.completion.pollinterval":      "50",
	"mapreduce.client.progressmonitor.pollinterval": "50",
	"mapreduce.jobtracker.staging.root.dir":         "${hadoop.tmp.dir}/staging",
}

// hadoopTool returns the files of a stand-in for Hadoop's own launcher script.
func (c *cluster) hadoopTool() (map[string]string, error) {
	jars, err := c.maven.classPath(hadoopJars)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, name := range []string{"hadoop", "log4j.properties"} {
		content, err := embedded.ReadFile("java/" + name)
		if err != nil {
			return nil, err
		}
		files["tool/"+name] = string(content)
	}
	classPath := filepath.Join(c.dir, "tool") + ":" + c.confDir() + ":" + jars
	files["tool/arguments"] = argumentFile(append(c.jvmOptions(), "-cp", classPath))
	return files, nil
}
