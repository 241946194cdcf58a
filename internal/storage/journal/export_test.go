package journal

import "time"

func init() { retryPauses = [len(retryPauses)]time.Duration{} }

// SetIDsAhead lets a short workload use up its ids many times.
func (c *Config) SetIDsAhead(n uint64) { c.idsAhead = n }

// StartReadsWith takes the place of Config.Background, for reads only.
func (j *Journal) StartReadsWith(start func(run func())) { j.startRead = start }

// Wait does a fetch's reads at once.
func (f *Fetch) Wait() { f.wait() }
