package hawq

import (
	"errors"
	"io"

	"go.yaml.in/yaml/v3"

	"skep/internal/catalog"
)

type fileEntry struct {
	Path string `yaml:"path"`
	Size int64  `yaml:"size"`
}

type partitionEntry struct {
	Name  string      `yaml:"Name"`
	Hive  *Storage    `yaml:"Hive,omitempty"`
	Files []fileEntry `yaml:"Files"`
}

// Write writes the manifest of a Hive table whose folder is given.
func (m *Manifest) Write(w io.Writer, folder string) error {
	home := catalog.ParseLocation(folder)
	entries := func(files []File) (out []fileEntry) {
		for _, file := range files {
			entry := fileEntry{file.Location, file.Size}
			if l := catalog.ParseLocation(file.Location); l.Filesystem() == home.Filesystem() {
				entry.Path = l.Path
			}
			out = append(out, entry)
		}
		return out
	}
	var locations struct {
		Files      []fileEntry      `yaml:"Files"`
		Partitions []partitionEntry `yaml:"Partitions,omitempty"`
	}
	locations.Files = entries(m.Files)
	for _, p := range m.Partitions {
		locations.Partitions = append(locations.Partitions, partitionEntry{p.Name, p.Storage, entries(p.Files)})
	}
	// Required keys come last, so that a manifest that was cut short is refused.
	for _, part := range []map[string]any{
		{"Version": "1.0.0", "FileFormat": m.Format, "DFS_URL": home.Scheme + "://" + home.Authority, "Hive": m.Hive},
		{m.Format + "_Schema": NewColumns(m.Columns)},
		{m.Format + "_FileLocations": locations},
		{"Distribution_Policy": "DISTRIBUTED RANDOMLY", "Encoding": "UTF8", "TableName": m.Table},
	} {
		encoder := yaml.NewEncoder(w)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(part), encoder.Close()); err != nil {
			return err
		}
	}
	return nil
}
