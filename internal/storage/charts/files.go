package charts

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/disk"
)

const (
	folder    = "charts"
	draftName = "draft"
	fileMode  = 0o600

	// maxFileSize is more than any period's frames take, with their slack.
	maxFileSize = 16 << 20
)

var errDiskFull = errors.New("the disk is nearly full, and the jobs need the room")

// Files are the copy of a Store in a data directory. No failure of theirs is the caller's:
// they log it, and catch up from memory when they can.
type Files struct {
	dir       string
	leaveFree int64
	free      func() (int64, error)
	log       zerolog.Logger

	written [periodCount]written
	failing bool // the last Save has failed
}

// written describes a period's file. The zero value stands for one that must be rewritten.
type written struct {
	intact      bool
	size        int64
	frames      int
	first, last int64 // the times of its frames
	rewinds     int   // the store's, when it was started
}

func (w *written) add(frames []frame, size int) {
	if len(frames) == 0 {
		return
	}
	if w.frames == 0 {
		w.first = frames[0].time
	}
	w.size, w.frames, w.last = w.size+int64(size), w.frames+len(frames), frames[len(frames)-1].time
}

// NewFiles returns the files in a data directory, which the caller has locked. They are
// deleted while its disk has less than leaveFree bytes free.
func NewFiles(dataDir string, leaveFree int64, log zerolog.Logger) *Files {
	return &Files{dir: filepath.Join(dataDir, folder), leaveFree: leaveFree, free: disk.Dir(dataDir).Free, log: log}
}

// Load fills an empty store with whatever is intact.
func (f *Files) Load(s *Store) {
	_ = os.Remove(f.path(draftName)) // most often there is none
	for p := range periodCount {
		data, err := readFile(f.path(p.fileName()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		frames, damaged := p.decode(data)
		if damaged || err != nil {
			f.log.Warn().Err(err).Str("file", f.path(p.fileName())).Msg("some of the charts' samples cannot be read, and are left out")
		} else {
			f.written[p] = written{intact: true}
			f.written[p].add(frames, len(data))
		}
		s.mu.Lock()
		s.frames[p] = frames
		s.mu.Unlock()
	}
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}

// Save brings the files up to date. It takes no lock, so a slow disk holds up no reader.
func (f *Files) Save(s *Store) {
	err := f.makeWay(s)
	if err == nil {
		// The coarsest goes first, since the finer frames that it was made of may be about to go.
		err = errors.Join(f.save(s, Month), f.save(s, Day), f.save(s, Hour))
	}
	if err != nil && !f.failing {
		f.log.Warn().Err(err).Str("folder", f.dir).Msg("the charts are only in memory for now")
	} else if err == nil && f.failing {
		f.log.Info().Str("folder", f.dir).Msg("the charts are on disk again")
	}
	f.failing = err != nil
}

// makeWay deletes the files unless the disk has room for all of them and for a draft.
func (f *Files) makeWay(s *Store) error {
	needed := f.leaveFree
	for p := range periodCount {
		for _, frame := range s.frames[p] {
			needed += 2 * int64(len(frame.rows))
		}
		needed -= f.written[p].size
	}
	if free, err := f.free(); err == nil && free < max(needed, f.leaveFree) { // not every system tells
		return errors.Join(errDiskFull, f.Remove())
	}
	return nil
}

// Trim drops what is too old from files that no Store is using.
func (f *Files) Trim(now int64) {
	if _, err := os.Stat(f.dir); err != nil {
		return
	}
	var s Store
	f.Load(&s)
	s.Advance(now)
	f.Save(&s)
}

// Remove deletes the folder.
func (f *Files) Remove() error {
	clear(f.written[:])
	return os.RemoveAll(f.dir)
}

func (f *Files) save(s *Store, p Period) error {
	frames, w := s.frames[p], &f.written[p]
	if len(frames) == 0 {
		*w = written{}
		if err := os.Remove(f.path(p.fileName())); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	added, write := since(frames, w.last+1), f.append
	slack := periods[p].slack
	outgrown := w.frames+len(added) > len(frames)+slack || w.first < frames[0].time-int64(slack)*p.Step()
	if !w.intact || w.rewinds != s.rewinds || outgrown {
		added, write, *w = frames, f.rewrite, written{intact: true, rewinds: s.rewinds}
	}
	if len(added) == 0 {
		return nil
	}
	data := p.encode(added)
	if err := write(p.fileName(), data); err != nil {
		clear(f.written[:]) // the whole folder may be gone
		return err
	}
	w.add(added, len(data))
	return nil
}

// append does not sync. A power cut loses only the latest frames, and a coarse one is merged again.
func (f *Files) append(name string, data []byte) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// rewrite leaves either the old file or the new one, whenever it is cut short.
func (f *Files) rewrite(name string, data []byte) error {
	if err := disk.Dir(f.dir).Make(); err != nil {
		return err
	}
	draft, err := os.OpenFile(f.path(draftName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), f.path(name))
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

func (f *Files) path(name string) string { return filepath.Join(f.dir, name) }
