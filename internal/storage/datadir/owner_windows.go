package datadir

// copyOwner has nothing to do: new files inherit the directory's access list.
func copyOwner(string, ...string) error { return nil }
