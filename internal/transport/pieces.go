package transport

// Pieces are bytes that are sent as one, such as a reply's line, a body that lies
// elsewhere, and what follows it. Any of them may be empty.
type Pieces [3][]byte

// Len returns the number of bytes.
func (p *Pieces) Len() int { return len(p[0]) + len(p[1]) + len(p[2]) }

// prefix returns a copy of at most n of the first bytes.
func (p *Pieces) prefix(n int) []byte {
	joined := make([]byte, 0, min(n, p.Len()))
	for _, piece := range p {
		joined = append(joined, piece[:min(len(piece), n-len(joined))]...)
	}
	return joined
}
