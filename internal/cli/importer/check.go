package importer

import (
	"crypto/rand"
	"errors"
	"fmt"

	"beanpole/internal/cli/client"
)

// check learns what the two servers are, and refuses a pair between which jobs are not safe.
func (im *Importer) check() error {
	from, err := im.source.Standard.Stats()
	if err != nil {
		return atSource(err)
	}
	to, err := im.target.Standard.Stats()
	if err != nil {
		return err
	}
	im.source.isBeanpole = from["beanpole-version"] != ""
	im.target.maxJobSize = int(client.Stats(to).Number("max-job-size"))
	if err := im.target.CheckImport(); err != nil {
		return fmt.Errorf("the new server cannot import: %w", err)
	}
	same := from["id"] == to["id"]
	if !same && from["cluster-node"] != "" && to["cluster-node"] != "" {
		if same, err = im.shareTubes(); err != nil {
			return fmt.Errorf("cannot tell whether the two nodes are of one cluster, which takes a right on all tubes: %w", err)
		}
	}
	switch {
	case same:
		return errors.New("--from and --server are the same server or cluster")
	case to["cluster-node"] == "" && client.Stats(to).Number("binlog-current-index") == 0 && !im.AllowMemory:
		return errors.New("the new server has no log, so its restart would lose the jobs; give it one, or pass --allow-in-memory")
	}
	return nil
}

// shareTubes reports whether a tube that is made at the target appears at the source.
func (im *Importer) shareTubes() (bool, error) {
	name := "import-" + rand.Text()
	if err := im.target.Use(name); err != nil {
		return false, err
	}
	// A change goes through the cluster's log, so that the node has caught up by its reply.
	if err := im.source.Use(name + "-source"); err != nil {
		return false, err
	}
	_, err := im.source.StatsTube(name)
	if client.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}
