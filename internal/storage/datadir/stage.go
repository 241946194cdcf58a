package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"beanpole/internal/storage/disk"
	"beanpole/internal/storage/journal"
)

// replace puts the log that fill writes in the place of the old files, and
// returns the folder that they are kept in.
func replace(dir, purpose string, old contents, segmentSize int64, fill func(*journal.Writer) error) (kept string, err error) {
	kept, err = stage(dir, purpose, old, segmentSize, fill)
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(filepath.Join(dir, draftFolder)))
	}
	return filepath.Join(dir, kept), finishSwap(dir)
}

// stage writes the new log and the plan, and commits to them with one rename.
func stage(dir, purpose string, old contents, segmentSize int64, fill func(*journal.Writer) error) (kept string, err error) {
	draft := draftOf(dir)
	if err := writeDraft(draft, segmentSize, fill); err != nil {
		return "", err
	}
	p, err := newPlan(dir, purpose, old)
	if err != nil {
		return "", err
	}
	if err := p.write(draft); err != nil {
		return "", err
	}
	if err := copyOwnerToDraft(draft, filepath.Join(dir, old.all()[0])); err != nil {
		return "", err
	}
	if err := draft.Sync(); err != nil {
		return "", err
	}
	return p.Keep, markReady(dir)
}

// A plan lists the files that a new log replaces.
type plan struct {
	Keep   string            `json:"keep"` // the folder that they go to
	Log    []string          `json:"log"`
	Binlog []checksummedFile `json:"binlog"`
}

// A checksummedFile identifies a binlog file that was imported. Between a kill
// and the next start, beanstalkd may have made another file of the same name, and
// the checksum keeps that one from being taken for the imported one.
type checksummedFile struct {
	Name     string `json:"name"`
	Checksum uint32 `json:"checksum"`
}

func newPlan(dir, purpose string, old contents) (*plan, error) {
	names, err := disk.Dir(dir).List()
	if err != nil {
		return nil, err
	}
	p := &plan{Keep: purpose + ".1", Log: old.log}
	for n := 2; slices.Contains(names, p.Keep); n++ {
		p.Keep = fmt.Sprintf("%s.%d", purpose, n)
	}
	for _, name := range old.binlog {
		sum, err := checksum(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		p.Binlog = append(p.Binlog, checksummedFile{name, sum})
	}
	return p, nil
}

func checksum(path string) (uint32, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	// The sum should hold after a power cut too. Not every system syncs a file
	// that is open for reading, and a wrong sum loses nothing.
	_ = f.Sync()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, f)
	return sum.Sum32(), errors.Join(err, f.Close())
}

func (p *plan) write(dir disk.Dir) error {
	f, err := dir.Create(planFile)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(io.NewOffsetWriter(f, 0)).Encode(p), f.Sync(), f.Close())
}

// readPlan returns nil if there is none.
func readPlan(path string) (p *plan, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
