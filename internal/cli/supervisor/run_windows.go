package supervisor

import (
	"context"
	"errors"
)

// Run fails on Windows.
func Run(context.Context, *Settings) error {
	return errors.New("supervise does not run on Windows, which has no SIGTERM to let a worker finish its job")
}
