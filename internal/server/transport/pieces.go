package transport

// Pieces are bytes that are sent as one, such as a reply's line, a body that lies
// elsewhere, and what follows it. Any of them may be empty.
type Pieces [3][]byte

// Len returns the number of bytes.
func (p *Pieces) Len() int { return len(p[0]) + len(p[1]) + len(p[2]) }

// Prefix returns at most n of the first bytes.
func (p Pieces) Prefix(n int) Pieces {
	for i := range p {
		p[i] = p[i][:min(len(p[i]), n)]
		n -= len(p[i])
	}
	return p
}
