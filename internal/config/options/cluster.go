package options

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/tcp"
	"beanpole/internal/sys/certs"
)

// maxClusterJobSize is low enough that a job and a full batch of other commands
// fit in cluster.MaxProposal.
const maxClusterJobSize = 16 << 20

// Cluster holds the settings of a node.
type Cluster struct {
	Node   string // empty for a single server
	Peers  []cluster.Peer
	Listen string
	Links
}

func (c *Cluster) register(f *pflag.FlagSet) {
	f.StringVar(&c.Node, "node", "", "be the node `NAME` of a cluster")
	f.Var(&value{"", func(text string) (err error) {
		c.Peers, err = cluster.ParsePeers(text)
		return err
	}}, "peers", "find the cluster's nodes, this one too, at `NAME=HOST:PORT,...`")
	f.Var(hostPort(&c.Listen), "peer-listen", "listen for nodes on `HOST:PORT` (default: this node's address in --peers)")
	c.Register(f)
}

func (o *Options) completeCluster(f *pflag.FlagSet) error {
	c := &o.Cluster
	self := slices.IndexFunc(c.Peers, func(p cluster.Peer) bool { return p.Name == c.Node })
	switch {
	case !f.Changed("node") && c.Peers == nil:
		if c.Listen != "" || c.Links != (Links{}) {
			return errors.New("the flags that start with --peer- need --node and --peers")
		}
		return nil
	case c.Node == "" || c.Peers == nil:
		return errors.New("a cluster needs both --node and --peers")
	case self < 0:
		return fmt.Errorf("--peers does not list this node, %q", c.Node)
	case o.Dir == "":
		return errors.New("a node of a cluster needs -b: it must remember its votes")
	case o.MaxJobSize > maxClusterJobSize:
		return fmt.Errorf("in a cluster, -z is at most %d", maxClusterJobSize)
	}
	if c.Listen == "" {
		c.Listen = c.Peers[self].Address
	}
	if o.SyncInterval != 0 && (f.Changed("fsync-interval") || f.Changed("no-fsync")) {
		o.Warnings = append(o.Warnings, "-f and -F have no effect: a cluster syncs before every reply")
	}
	return c.Check()
}

// Links holds how nodes, and the commands that manage them, reach each other.
type Links struct {
	certs.Files
	Plain bool
}

// Register adds the flags.
func (l *Links) Register(f *pflag.FlagSet) {
	f.StringVar(&l.Cert, "peer-cert", "", "show nodes the certificate chain in `FILE`")
	f.StringVar(&l.Key, "peer-key", "", "read its private key from `FILE`")
	f.StringVar(&l.CA, "peer-ca", "", "require of nodes a certificate from the authorities in `FILE`")
	toggle(f, "peer-plain", "", "speak to nodes without TLS even beyond loopback", func() { l.Plain = true })
}

// Check checks the flags against each other.
func (l *Links) Check() error {
	switch {
	case l.Files == certs.Files{}:
	case l.Cert == "" || l.Key == "" || l.CA == "":
		return errors.New("TLS between nodes needs all of --peer-cert, --peer-key and --peer-ca")
	case l.Plain:
		return errors.New("--peer-plain cannot go with --peer-cert")
	}
	return nil
}

// Security reads the files.
func (l *Links) Security() (s tcp.Security, err error) {
	if s.Plain = l.Plain; l.Cert != "" {
		s.Certs, err = certs.Open(l.Files)
	}
	return s, err
}

// Hint returns the flags that a command needs to reach such a node, each after a space.
func (l *Links) Hint() string {
	switch {
	case l.Cert != "":
		return " --peer-cert FILE --peer-key FILE --peer-ca FILE"
	case l.Plain:
		return " --peer-plain"
	}
	return ""
}
