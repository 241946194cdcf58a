package protocol

// RoomAboveLimit is by how many bytes a worker's put may exceed the largest size of a job.
// Symfony Messenger adds a stack trace and stamps to a message that it retries.
const RoomAboveLimit = 64 << 10

// PutSize returns the size that the last well-formed put announced, even if that was refused.
func (p *Parser) PutSize() int { return int(p.size) }
