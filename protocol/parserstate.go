package protocol

import (
	"encoding/binary"
	"errors"
)

// parserState is a format: its fields, and the numbers of stages and endings, must stay.
type parserState struct {
	Stage, Ending              uint8
	SawCommand                 bool
	Priority, Delay, TTR, Size uint32
	Skip                       int64
}

// inImportedBody is how inBody is stored for an import-job, so that a program without that
// command refuses the state. Its arguments then take the place of the fault.
const inImportedBody = uint8(inSkippedLine) + 1

// MarshalBinary returns the parser's place in its input, so that another process
// can go on from there. MaxJobSize is no part of it.
func (p *Parser) MarshalBinary() ([]byte, error) {
	stage, tail := uint8(p.stage), []byte(p.fault)
	if p.stage == inBody && p.AwaitedVerb() == ImportJob {
		stage = inImportedBody
		tail, _ = binary.Append(nil, binary.LittleEndian, p.imported) // it has a fixed size
	}
	data, err := binary.Append(nil, binary.LittleEndian, parserState{
		stage, uint8(p.ending), p.sawCommand, p.priority, p.delay, p.ttr, p.size, p.skip,
	})
	return append(data, tail...), err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (p *Parser) UnmarshalBinary(data []byte) error {
	var s parserState
	n, err := binary.Decode(data, binary.LittleEndian, &s)
	var job imported
	if err == nil && s.Stage == inImportedBody {
		_, err = binary.Decode(data[n:], binary.LittleEndian, &job)
		s.Stage, n = uint8(inBody), len(data)
	}
	if err != nil || int(job.State) >= len(importedStates) || stage(s.Stage) > inSkippedLine || ending(s.Ending) > lenient || s.Skip < 0 {
		return errors.New("the state of a parser is malformed")
	}
	*p = Parser{p.MaxJobSize, stage(s.Stage), ending(s.Ending), s.SawCommand, s.Priority, s.Delay, s.TTR, s.Size, job, s.Skip, Reply(data[n:])}
	return nil
}
