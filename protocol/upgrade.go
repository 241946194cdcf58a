package protocol

// An UpgradeState is how far a server's last upgrade in place has come.
type UpgradeState string

// The states.
const (
	UpgradeNone    UpgradeState = "none"
	UpgradeRunning UpgradeState = "running"
	UpgradeDone    UpgradeState = "done"
	UpgradeFailed  UpgradeState = "failed"
)
