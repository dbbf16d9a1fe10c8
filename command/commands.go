package command

// commands are in the order of the help.
var commands = []command{
	initCommand,
	doctorCommand,
	validateCommand,
	fmtCommand,
	planCommand,
	applyCommand,
	destroyCommand,
	runCommand,
	checkpointCommand,
	historyCommand,
	rollbackCommand,
	gcCommand,
	extractCommand,
	distcpCommand,
	importCommand,
	dumpCommand,
	showCommand,
	graphCommand,
	outputCommand,
	stateListCommand,
	stateShowCommand,
	stateRemoveCommand,
	forceUnlockCommand,
	versionCommand,
}
