package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
)

func reloadCommand() *cobra.Command {
	return connected(&cobra.Command{
		Use:   "reload",
		Short: "Have a server or node read its config file, certificates and tokens again (needs beanpole)",
		Args:  cobra.NoArgs,
	}, reload)
}

func reload(c *call) error {
	outcome, err := c.Reload()
	if errors.Is(err, client.ErrUnsupported) {
		return explainUnsupported(c, "HUP", "it has no files to reload")
	} else if err != nil {
		return err
	}
	switch {
	case c.json:
		err = printJSON(c, outcome)
	case len(outcome.Files)+len(outcome.Errors) == 0:
		fmt.Fprintln(c.out, "nothing to reload: the server has no config file, certificate or token file")
	default:
		for _, file := range outcome.Files {
			fmt.Fprintln(c.out, "reloaded the", escape(file, ""))
		}
	}
	return errors.Join(err, serverErrors(outcome.Errors))
}

// serverErrors returns nil for none.
func serverErrors(texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	return errors.New(strings.Join(texts, "\n"))
}

// explainUnsupported says what to do with a server that lacks a command: a signal for
// an older beanpole, and something else for beanstalkd.
func explainUnsupported(c *call, signal, forBeanstalkd string) error {
	values, err := c.Standard.Stats()
	if err != nil {
		return err
	}
	switch stats := client.Stats(values); {
	case stats.Text("beanpole-version") == "":
		return adviceError("that server is not beanpole: " + forBeanstalkd)
	case stats.Text("cluster-node") != "" && signal == upgradeSignal:
		return adviceError("that server is a node of a cluster: restart one node after another")
	default:
		return adviceError(fmt.Sprintf("that beanpole is too old for this command; on its machine or in its container, "+
			"run this, and see its log for the outcome: kill -%s %d", signal, stats.Number("pid")))
	}
}

// An adviceError is ErrUnsupported with what to do instead.
type adviceError string

func (e adviceError) Error() string { return string(e) }
func (e adviceError) Unwrap() error { return client.ErrUnsupported }
