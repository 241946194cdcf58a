package client

import "beanpole/protocol"

// Times in these types are whole seconds.

// A Job is a job without its body.
type Job struct {
	ID       uint64 `json:"id"               yaml:"id"`
	Tube     string `json:"tube"             yaml:"tube"`
	State    string `json:"state"            yaml:"state"`
	Priority uint32 `json:"priority"         yaml:"pri"`
	Age      uint64 `json:"age"              yaml:"age"`
	Delay    uint32 `json:"delay"            yaml:"delay"`
	TTR      uint32 `json:"ttr"              yaml:"ttr"`
	TimeLeft uint64 `json:"time_left"        yaml:"time-left"`
	Reserves uint32 `json:"reserves"         yaml:"reserves"`
	Timeouts uint32 `json:"timeouts"         yaml:"timeouts"`
	Releases uint32 `json:"releases"         yaml:"releases"`
	Buries   uint32 `json:"buries"           yaml:"buries"`
	Kicks    uint32 `json:"kicks"            yaml:"kicks"`
	Size     int    `json:"size"             yaml:"size"`
	Attempts int    `json:"attempts"         yaml:"attempts"`
	Holder   uint64 `json:"holder,omitempty" yaml:"holder"` // a connection's id
	Origin   string `json:"origin,omitempty" yaml:"origin"` // of a dead letter or an expired job
	Cursor   string `json:"cursor,omitempty" yaml:"cursor"` // in a list

	Held      *uint64 `json:"held,omitempty" yaml:"held"` // since it was reserved; nil if nobody holds it
	Group     string  `json:"group,omitempty" yaml:"group"`
	ExpiresIn *uint64 `json:"expires_in,omitempty" yaml:"expires-in"` // nil if it never expires

	// Damage is unreadable or lost, if the server has failed to read the body from its log.
	Damage string `json:"damage,omitempty" yaml:"damage"`

	// These are set for a finished job.
	Circumstances `yaml:",inline"` // of its end
	BodyKept      bool             `json:"body_kept,omitempty" yaml:"body-kept"`
}

// Unreadable is the Damage of a job whose body may yet be read on another try.
const Unreadable = "unreadable"

// A Tube is a tube's counters and policy.
type Tube struct {
	Name        string `json:"name"         yaml:"name"`
	Urgent      int    `json:"urgent"       yaml:"current-jobs-urgent"`
	Ready       int    `json:"ready"        yaml:"current-jobs-ready"`
	Reserved    int    `json:"reserved"     yaml:"current-jobs-reserved"`
	Delayed     int    `json:"delayed"      yaml:"current-jobs-delayed"`
	Buried      int    `json:"buried"       yaml:"current-jobs-buried"`
	Using       int    `json:"using"        yaml:"current-using"`
	Watching    int    `json:"watching"     yaml:"current-watching"`
	Waiting     int    `json:"waiting"      yaml:"current-waiting"`
	Puts        uint64 `json:"puts"         yaml:"total-jobs"`
	Deletes     uint64 `json:"deletes"      yaml:"cmd-delete"`
	Timeouts    uint64 `json:"timeouts"     yaml:"total-timeouts"`
	Buries      uint64 `json:"buries"       yaml:"total-buries"`
	Duplicates  uint64 `json:"duplicates"   yaml:"total-duplicates"`
	DeadLetters uint64 `json:"dead_letters" yaml:"total-dead-letters"`
	Overflows   uint64 `json:"overflows"    yaml:"total-overflows"`
	Pause       uint32 `json:"pause"        yaml:"pause"` // its whole length
	PauseLeft   uint64 `json:"pause_left"   yaml:"pause-time-left"`
	Waited      uint64 `json:"waited"       yaml:"waited"` // by the next ready job

	Oldest      uint64 `json:"oldest"       yaml:"oldest"` // the longest wait of a ready job
	Expired     uint64 `json:"expired"      yaml:"total-expired"`
	Groups      int    `json:"groups"       yaml:"current-groups"`
	KeylessJobs int    `json:"keyless_jobs" yaml:"current-jobs-keyless"`
	KeylessPuts uint64 `json:"keyless_puts" yaml:"total-keyless"`

	HeldBack string `json:"held_back"    yaml:"held-back"` // see docs/protocol.md

	Policy map[string]string `json:"policy,omitempty" yaml:"policy-*"` // by the config file's keys

	Flushed      uint64 `json:"flushed"       yaml:"total-flushed"` // these count in Deletes too
	KeepFinished uint64 `json:"keep_finished" yaml:"keep-finished"` // zero if it has no history

	Bytes int64 `json:"bytes" yaml:"current-bytes"` // of its jobs' bodies

	Servable int `json:"servable" yaml:"current-jobs-servable"` // a pool has its members'

	// These count attempts, as their workers have reported them.
	Failed  uint64 `json:"failed"  yaml:"total-failed"`
	Retried uint64 `json:"retried" yaml:"total-retried"`
}

// PausedWithoutEnd reports whether only a resume will end the tube's pause.
func (t Tube) PausedWithoutEnd() bool { return t.Pause == protocol.EndlessPause }

// Ordered reports whether the tube serves its jobs in the order of their puts.
func (t Tube) Ordered() bool { return t.Policy["ordered"] != "" }

// A Connection is one client of the server.
type Connection struct {
	ID       uint64   `json:"id"       yaml:"id"`
	Address  string   `json:"address"  yaml:"address"`
	Age      uint64   `json:"age"      yaml:"age"`
	Producer bool     `json:"producer" yaml:"producer"`
	Worker   bool     `json:"worker"   yaml:"worker"`
	Waiting  bool     `json:"waiting"  yaml:"waiting"`
	Using    string   `json:"using"    yaml:"using"`
	Watching []string `json:"watching" yaml:"watching"`
	Reserved int      `json:"reserved" yaml:"reserved"`
	Jobs     []uint64 `json:"jobs"     yaml:"jobs"` // up to 1,000 of the reserved
	Held     []uint64 `json:"held"     yaml:"held"` // how long ago each of those was reserved

	Node string `json:"node,omitempty" yaml:"node"` // in a cluster
	Name string `json:"name,omitempty" yaml:"name"` // that it has given itself

	Round bool `json:"round,omitempty" yaml:"round"` // it visits the tubes of Watching in turn

	// These tell of a job that was taken from it, until it sends a command.
	LostJob uint64 `json:"lost_job,omitempty" yaml:"lost-job"`
	LostBy  string `json:"lost_by,omitempty"  yaml:"lost-by"` // timeout or release
	LostFor uint64 `json:"lost_for,omitempty" yaml:"lost-for"`
}

// A Schedule is a recurring put.
type Schedule struct {
	Name     string `json:"name"           yaml:"name"`
	Cron     string `json:"cron"           yaml:"cron"`
	Timezone string `json:"timezone"       yaml:"timezone"`
	Tube     string `json:"tube"           yaml:"tube"`
	Next     string `json:"next,omitempty" yaml:"next"` // RFC 3339
	LastJob  uint64 `json:"last_job"       yaml:"last-job"`
	Puts     uint64 `json:"puts"           yaml:"total-puts"`
	Skips    uint64 `json:"skips"          yaml:"total-skips"`
}
