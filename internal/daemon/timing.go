package daemon

import (
	"time"

	"beanpole/internal/server"
)

// timing is "short" in the program that scripts/test builds, which sets it with
// the linker's -X flag. It is empty in every other build.
var timing string

// applyTiming shortens the timeouts that tests would otherwise wait out.
//
// It leaves a cluster's timing alone. On a busy machine, shorter timeouts there
// would depose healthy leaders and close their clients.
func applyTiming(config *server.Config) {
	if timing == "short" {
		config.HandshakeTimeout = 3 * time.Second
	}
}
