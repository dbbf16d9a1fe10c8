package hive

import "skep/providers"

// method is one call of the metastore's Thrift service.
type method struct {
	name string
	// writes: sending it twice is not safe.
	writes bool
	// throws holds the kind of each declared exception, nil where only its text
	// tells, in the order of the reply's field ids from 1.
	throws []error
}

func reading(name string, throws ...error) method { return method{name, false, throws} }
func writing(name string, throws ...error) method { return method{name, true, throws} }

var (
	missing, exists = providers.ErrNotFound, providers.ErrExists

	getStatus      = reading("getStatus")
	getVersion     = reading("getVersion")
	setUGI         = reading("set_ugi")
	setMetaConf    = reading("setMetaConf")
	getConfigValue = reading("get_config_value")
	getUUID        = reading("get_metastore_db_uuid")
	getCatalog     = reading("get_catalog", missing)

	getDatabases   = reading("get_databases")
	getDatabase    = reading("get_database", missing)
	getDatabaseReq = reading("get_database_req", missing)
	createDatabase = writing("create_database", exists)
	alterDatabase  = writing("alter_database", nil, missing)
	dropDatabase   = writing("drop_database", missing)

	getAllTables    = reading("get_all_tables")
	getTablesByType = reading("get_tables_by_type")
	getTables       = reading("get_table_objects_by_name_req", nil, nil, missing)
	createTable     = writing("create_table_with_environment_context", exists, nil, nil, missing)
	createTableReq  = writing("create_table_req", exists, nil, nil, missing)
	alterTable      = writing("alter_table_with_environment_context")
	alterTableReq   = writing("alter_table_req")
	dropTable       = writing("drop_table_with_environment_context", missing)

	listPrivileges  = reading("list_privileges")
	grantPrivileges = writing("grant_privileges")
	getRoleNames    = reading("get_role_names")

	getPartitionNames  = reading("get_partition_names")
	getPartitions      = reading("get_partitions_by_names", nil, missing)
	getFirstPartitions = reading("get_partitions", missing)
	addPartitions      = writing("add_partitions_req", nil, exists)
	alterPartitions    = writing("alter_partitions_with_environment_context")
	alterPartitionsReq = writing("alter_partitions_req")
	dropPartitions     = writing("drop_partitions_req", missing)

	getAllConstraints = reading("get_all_table_constraints", nil, missing)
	dropConstraint    = writing("drop_constraint", missing)

	getTableStatistics        = reading("get_table_statistics_req", missing)
	getPartitionStatistics    = reading("get_partitions_statistics_req", missing)
	setTableStatistics        = writing("update_table_column_statistics", missing)
	setTableStatisticsReq     = writing("update_table_column_statistics_req", missing)
	setPartitionStatistics    = writing("update_partition_column_statistics", missing)
	setPartitionStatisticsReq = writing("update_partition_column_statistics_req", missing)

	dropPartitionStatistics = writing("delete_partition_column_statistics")

	getOpenTransactions = reading("get_open_txns")
	getValidWriteIDs    = reading("get_valid_write_ids")
	seedWriteID         = writing("seed_write_id")
	requestLock         = writing("lock")
	checkLock           = reading("check_lock")
	renewLock           = reading("heartbeat")
	releaseLock         = reading("unlock")
)
