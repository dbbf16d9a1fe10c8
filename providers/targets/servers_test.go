//go:build cluster

package targets_test

// mysql_insert is MySQL as it comes, without LOAD DATA LOCAL.
var kinds = []string{"postgres", "mysql", "mysql_insert", "mariadb"}
