package cli

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

const (
	upgradeSignal = "USR2"
	upgradePoll   = 50 * time.Millisecond
	// upgradeSilence is how long a server may be too busy taking over to answer.
	upgradeSilence = 10 * time.Minute
	// upgradeReconnects is how many connections in a row may fail. An upgrade closes one over
	// TLS, and may close the next during its handshake.
	upgradeReconnects = 5
)

func upgradeCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "upgrade",
		Short: "Have a server replace its program with the one now at its path, keeping its clients (needs beanpole)",
		Example: `  install beanpole /usr/local/bin/beanpole
  beanpole upgrade`,
		Args: cobra.NoArgs,
	}, upgrade)
}

func upgrade(c *call) error {
	before, err := c.BeginUpgrade()
	if errors.Is(err, client.ErrUnsupported) {
		return explainUnsupported(c, upgradeSignal, "stop it, and start beanpole with the same flags")
	} else if err != nil {
		return err
	}
	outcome, err := awaitUpgrade(c)
	if err != nil {
		return fmt.Errorf("the upgrade has begun, but only the server's log can tell its outcome: %w", err)
	}
	if c.json {
		err = printJSON(c, outcome)
	}
	switch outcome.State {
	case protocol.UpgradeDone:
		if !c.json {
			fmt.Fprintf(c.out, "upgraded in place from %s to %s\n", escape(before.Version, ""), escape(outcome.Version, ""))
		}
		return errors.Join(err, serverErrors(outcome.Errors))
	case protocol.UpgradeFailed:
		return errors.Join(fmt.Errorf("cannot upgrade in place, so version %s serves on", outcome.Version), serverErrors(outcome.Errors))
	default:
		return errors.New("another process answers at that address now, so the server may have been restarted; see its log")
	}
}

// awaitUpgrade asks until the upgrade has ended.
func awaitUpgrade(c *call) (outcome client.Upgraded, err error) {
	for answered, failures := time.Now(), 0; ; {
		time.Sleep(upgradePoll)
		outcome, err = askOfUpgrade(c, err != nil)
		cause, isNetwork := errors.AsType[net.Error](err)
		switch {
		case err == nil && outcome.State == protocol.UpgradeRunning:
			answered, failures = time.Now(), 0
		case err == nil, errors.As(err, new(client.Refusal)), failures == upgradeReconnects, time.Since(answered) > upgradeSilence:
			return outcome, err
		case !isNetwork || !cause.Timeout():
			failures++
		}
	}
}

func askOfUpgrade(c *call, reconnect bool) (client.Upgraded, error) {
	if reconnect {
		conn, err := c.server.dial(c.cmd.Context())
		if err != nil {
			return client.Upgraded{}, err
		}
		c.Close()
		c.Session = client.NewSession(conn)
	}
	return c.LastUpgrade()
}
