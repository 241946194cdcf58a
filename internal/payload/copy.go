package payload

// A Copy is what Symfony Messenger says in the copy that it puts of a message that has failed.
type Copy struct {
	Outcome Outcome
	Text    []byte
}

// ReadCopy reports false for any other body.
func ReadCopy([]byte) (Copy, bool) { return Copy{}, false }
