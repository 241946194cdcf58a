package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/cli/client"
	"beanpole/internal/cli/importer"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import --from ADDR",
		Short: "Move the jobs of a running beanstalkd or beanpole to this server (needs beanpole)",
		Long: `Import moves the ready, delayed and buried jobs of the server at --from. It deletes
a job there only once it is synced here, so a kill loses none, and doubles at most
256. It pauses a tube there while it moves its jobs, and leaves alone those that
workers hold. The exit status is 0 only if the old server is empty at the end.

With --follow it goes on until a signal, or until the old server is empty, no
producer is connected to it, and it has had no put for the time of --idle.`,
		Example: `  beanpole import --from 127.0.0.1:11300 --server 127.0.0.1:11301
  beanpole import --from 10.0.0.4:11300 --follow --idle 1h`,
		Args: cobra.NoArgs,
	}
	c, im := &call{cmd: cmd}, new(importer.Importer)
	cmd.Flags().SortFlags = false
	from := cmd.Flags().String("from", "", "the old server's `ADDR`, written as for --server; with tls: it shares the TLS flags")
	follow := cmd.Flags().Bool("follow", false, "go on until the old server's producers have moved")
	idle := checkedFlag(cmd, "idle", 5*time.Minute, parseDuration, "the `TIME` without a put after which --follow ends; 0 waits for a signal")
	cmd.Flags().BoolVar(&im.AllowMemory, "allow-in-memory", false, "import even into a server that has no log")
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	c.server = serverFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		switch {
		case *from == "":
			return usageError{errors.New("--from must name the old server")}
		case cmd.Flags().Changed("idle") && !*follow:
			return usageError{errors.New("--idle needs --follow")}
		case *idle < 0:
			return usageError{errors.New("--idle must not be negative")}
		}
		old := &remote{address: *from}
		if strings.HasPrefix(*from, "tls:") {
			if old.tls = c.server.tls; !strings.HasPrefix(c.server.address, "tls:") {
				c.server = &remote{address: c.server.address}
			}
		}
		progress, end := showProgress("imported", "")
		im.DialSource, im.DialTarget = old.session, c.server.session
		im.Progress = func(moved int) { progress(moved, 0) }
		im.Notice = func(text string) {
			end()
			cmd.PrintErrln("beanpole:", printable(errors.New(text)))
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		if *follow {
			err = im.Follow(ctx, *idle)
		} else {
			err = im.Once(ctx)
		}
		if end(); err != nil && im.Moved == 0 {
			return err
		}
		c.out = bufio.NewWriter(cmd.OutOrStdout())
		return cmp.Or(err, c.report("imported", im.Moved), c.out.Flush())
	}
	return cmd
}

func (r *remote) session(ctx context.Context) (*client.Session, error) {
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	return client.NewSession(conn), nil
}
