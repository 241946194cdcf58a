package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beanpole/internal/config/options"
	"beanpole/internal/daemon"
	"beanpole/internal/daemon/handover"
)

// takeoverVersionCommand is for a running server and for packages to ask, and not for users.
func takeoverVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: handover.VersionCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), handover.Version)
			return err
		},
	}
}

// confirmTakeover answers a running server that asks whether this program could take
// over from it, with these options.
func confirmTakeover(cmd *cobra.Command, o *options.Options, versionErr error) error {
	if err := errors.Join(versionErr, daemon.Confirm(o)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), handover.Confirmation)
	return err
}
