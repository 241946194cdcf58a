package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"beanpole/internal/cluster"
	"beanpole/internal/config/options"
	"beanpole/internal/storage/datadir"
)

func clusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cluster",
		Short:   "Look at a cluster's nodes, and change them",
		Example: "  beanpole cluster status --peer 127.0.0.1:11401",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(clusterStatusCommand(), clusterAddCommand(), clusterRemoveCommand(), clusterTransferCommand(), clusterExportCommand())
	return cmd
}

// administering gives a command --peer and --json, and has it run through that node.
func administering(cmd *cobra.Command, run func(*call, cluster.Admin) error) *cobra.Command {
	var (
		c       = &call{cmd: cmd}
		address string
		links   options.Links
	)
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	cmd.Flags().StringVar(&address, "peer", "", "ask the node at `HOST:PORT`: any address in --peers")
	links.Register(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return usageError{errors.New("give --peer HOST:PORT, the address of any node as in --peers")}
		}
		if err := links.Check(); err != nil {
			return usageError{err}
		}
		security, err := links.Security()
		if err != nil {
			return err
		}
		c.args, c.out = args, bufio.NewWriter(cmd.OutOrStdout())
		return cmp.Or(run(c, cluster.Admin{Caller: security, Address: address}), c.out.Flush())
	}
	return cmd
}

// A nodeRow is what status prints of a node. One that does not answer has the role "unreachable".
type nodeRow struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Role    string `json:"role"`
	Leader  string `json:"leader"`
	Term    uint64 `json:"term"`
	Last    uint64 `json:"last"`
	Applied uint64 `json:"applied"`
	Lag     uint64 `json:"lag"`
	Note    string `json:"note"`

	Version      string `json:"version"`
	Level        int    `json:"level"`         // zero if it is not known
	ClusterLevel int    `json:"cluster_level"` // the same in every row
}

func (n nodeRow) cells() []any {
	version, level := cmp.Or(n.Version, "-"), "-"
	if n.Level != 0 {
		level = strconv.Itoa(n.Level)
	}
	if n.Term == 0 {
		return []any{n.Name, n.Address, n.Role, "-", "-", "-", "-", version, level, cmp.Or(n.Note, "-")}
	}
	return []any{n.Name, n.Address, n.Role, n.Term, n.Last, n.Applied, n.Lag, version, level, cmp.Or(n.Note, "-")}
}

func clusterStatusCommand() *cobra.Command {
	return administering(&cobra.Command{
		Use:   "status",
		Short: "Show what each node says of itself",
		Long: `LEVEL is the highest feature level that a node can run. The cluster runs at the
highest level that all its nodes share. Status needs no majority. It exits 1 if
no node is the leader.`,
		Example: "  beanpole cluster status --peer 127.0.0.1:11401",
		Args:    cobra.NoArgs,
	}, func(c *call, admin cluster.Admin) error {
		probes, err := admin.ProbeNodes(c.cmd.Context())
		if err != nil {
			return err
		}
		var rows []nodeRow
		for _, s := range probes.Nodes {
			row := nodeRow{Name: s.Name, Address: s.Address, Role: "unreachable", Note: s.Problem, ClusterLevel: probes.Level()}
			if r := s.Report; r != nil {
				row = nodeRow{s.Name, s.Address, r.Role, r.Leader, r.Term, r.Last, r.Applied, r.Lag, r.Note, r.Version, r.Level, probes.Level()}
			}
			rows = append(rows, row)
		}
		err = printList(c, rows, "NODE ADDRESS ROLE TERM LAST APPLIED LAG VERSION LEVEL NOTE", nodeRow.cells)
		if err == nil && !c.json && probes.Level() != 0 {
			_, err = fmt.Fprintf(c.out, "\nThe cluster is at feature level %d.\n", probes.Level())
		}
		if err == nil && !slices.ContainsFunc(rows, func(n nodeRow) bool { return n.Role == "leader" }) {
			return errors.New("the cluster has no leader")
		}
		return err
	})
}

func clusterAddCommand() *cobra.Command {
	return administering(&cobra.Command{
		Use:   "add NAME=HOST:PORT",
		Short: "Admit a node, replace a wiped one, or change a node's address",
		Long: `Start the node first, on an empty directory. It gets its vote once it has
caught up. A node of the same name that has lost its directory is replaced.`,
		Example: "  beanpole cluster add d=127.0.0.1:11404 --peer 127.0.0.1:11401",
		Args:    cobra.ExactArgs(1),
	}, func(c *call, admin cluster.Admin) error {
		peer, err := cluster.ParsePeer(c.args[0])
		if err != nil {
			return usageError{err}
		}
		return c.reportNode("added", peer.Name, admin.Add(c.cmd.Context(), peer))
	})
}

func clusterRemoveCommand() *cobra.Command {
	return administering(&cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a node out for good",
		Long:    "The node exits if it is running. A removal that would leave no majority up is refused.",
		Example: "  beanpole cluster remove c --peer 127.0.0.1:11401",
		Args:    cobra.ExactArgs(1),
	}, func(c *call, admin cluster.Admin) error {
		return c.reportNode("removed", c.args[0], admin.Remove(c.cmd.Context(), c.args[0]))
	})
}

func clusterTransferCommand() *cobra.Command {
	return administering(&cobra.Command{
		Use:     "transfer NAME",
		Short:   "Make a node the leader",
		Example: "  beanpole cluster transfer b --peer 127.0.0.1:11401",
		Args:    cobra.ExactArgs(1),
	}, func(c *call, admin cluster.Admin) error {
		return c.reportNode("leader", c.args[0], admin.Transfer(c.cmd.Context(), c.args[0]))
	})
}

// reportNode tells what has become of a node, unless that failed.
func (c *call) reportNode(outcome, name string, err error) error {
	switch {
	case err != nil:
		return err
	case c.json:
		return printJSON(c, map[string]string{outcome: name})
	}
	_, err = fmt.Fprintln(c.out, outcome, name)
	return err
}

func clusterExportCommand() *cobra.Command {
	c := new(call)
	cmd := &cobra.Command{
		Use:   "export DIR NEWDIR",
		Short: "Copy a stopped node's jobs into a single server's directory",
		Long: `Export is the way back from the loss of a majority. NEWDIR must be empty or
missing, and can then be served alone, or seed a new cluster. Of several
survivors, take the one whose export prints the highest term, then index.`,
		Example: "  beanpole cluster export /var/lib/beanpole /var/lib/beanpole.new",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := datadir.Export(args[0], args[1])
			if err != nil {
				return fmt.Errorf("cannot export %s: %w", args[0], err)
			}
			if c.out = bufio.NewWriter(cmd.OutOrStdout()); c.json {
				err = printJSON(c, e)
			} else {
				_, err = fmt.Fprintf(c.out, "exported %s, as of term %d, index %d\n", countJobs(e.Jobs), e.Term, e.Index)
			}
			if e.Lost > 0 {
				cmd.PrintErrf("this node's files lack the bodies of %s; another node's export may have them\n", countJobs(e.Lost))
			}
			return cmp.Or(err, c.out.Flush())
		},
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return cmd
}
