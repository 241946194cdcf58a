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

// MarshalBinary returns the parser's place in its input, so that another process
// can go on from there. MaxJobSize is no part of it.
func (p *Parser) MarshalBinary() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, parserState{
		uint8(p.stage), uint8(p.ending), p.sawCommand, p.priority, p.delay, p.ttr, p.size, p.skip,
	})
	return append(data, p.fault...), err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (p *Parser) UnmarshalBinary(data []byte) error {
	var s parserState
	n, err := binary.Decode(data, binary.LittleEndian, &s)
	if err != nil || stage(s.Stage) > inSkippedLine || ending(s.Ending) > lenient || s.Skip < 0 {
		return errors.New("the state of a parser is malformed")
	}
	*p = Parser{p.MaxJobSize, stage(s.Stage), ending(s.Ending), s.SawCommand, s.Priority, s.Delay, s.TTR, s.Size, s.Skip, Reply(data[n:])}
	return nil
}
