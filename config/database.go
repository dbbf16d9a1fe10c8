package config

import (
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

func decodeDatabase(b *body) declaration {
	block, cluster := b.onCluster()
	database := &catalog.Database{
		Name:            b.identifier("name", b.labels[0], "database", maxDatabaseName),
		Comment:         b.limited("comment", maxText),
		Location:        b.location("location", cluster),
		ManagedLocation: b.location("managed_location", cluster),
		Owner:           b.limited("owner", maxOwner),
		Properties:      b.properties(&block, maxDatabaseProperty),
	}
	for key, value := range database.Properties {
		b.checkLength("properties", "value of "+key, value, maxText)
	}
	b.claim(cluster.Name, "the database "+database.Name)
	return Database{block, database}
}

func (d Database) addTo(config *Config) { config.Databases = append(config.Databases, d) }

func (d Database) value() cty.Value {
	db := d.Database
	return object(map[string]string{
		"address": d.Address, "name": db.Name, "comment": db.Comment, "owner": db.Owner,
		"location": db.Location, "managed_location": db.ManagedLocation,
	}, map[string]cty.Value{"properties": propertiesValue(db.Properties, d.Block), "cluster": Cluster{Name: d.Cluster}.value()})
}
