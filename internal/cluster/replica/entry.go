package replica

import (
	"encoding/json"
	"errors"
	"math"

	"beanpole/internal/cluster/store"
	"beanpole/internal/engine"
	"beanpole/internal/storage/codec"
	"beanpole/protocol"
	"beanpole/tube"
)

// An entry of a cluster's log starts with its kind. docs/contributing/log-format.md has the layouts.
const (
	entryInputs = 1 // a batch from one node's clients
	entryTick   = 2 // only its time counts
	entryEvict  = 3
	entryRules  = 4 // the leader's
	entryRun    = 5 // of a schedule
	entryLevel  = 6 // proposed only when every member knows it
	entryFile   = 7 // the rules that a node has read; from the third level on
	entryKeys   = 8 // of jobs that lack them; likewise
)

// An input of a batch starts with its kind, and its connection's number on the node.
const (
	inputConnect    = 1
	inputPermit     = 2
	inputCommand    = 3
	inputStep       = 4 // of a sweep, or to confirm a reservation
	inputHangUp     = 5
	inputDisconnect = 6
	inputSuspend    = 7  // from the second level on
	inputResume     = 8  // likewise
	inputVerdicts   = 9  // a step with those; from the third level on
	inputPostpone   = 10 // likewise
	inputGiveUp     = 11 // likewise
	inputHangUpAt   = 12 // with UnsentFrom; likewise
	inputCatchUp    = 13 // likewise
	inputLeaving    = 14 // a disconnect that nobody waits for; likewise
	inputTally      = 15 // it has no connection; likewise
)

// PerEntry is how many timers may fire before an entry, and how many jobs a step
// of a sweep goes through. All nodes must agree on it.
const PerEntry = 1024

var errEntry = errors.New("an entry of the cluster's log makes no sense to this version")

func evictEntry(node, epoch uint64) []byte { return codec.AppendNumbers(nil, entryEvict, node, epoch) }

func rulesEntry(encoded []byte, wallClock tube.Time) []byte {
	return append(codec.AppendNumbers(nil, entryRules, uint64(wallClock)), encoded...)
}

func fileEntry(f loadedFile) []byte {
	entry := codec.AppendNumbers(nil, entryFile, f.node, f.previous, f.load, codec.Bit(f.reloaded), uint64(f.wallClock))
	return append(codec.AppendBytes(entry, f.name), f.rules...)
}

func readFile(in *codec.Reader) loadedFile {
	return loadedFile{
		node: in.Number(), previous: in.Number(), load: in.Number(), reloaded: in.Bool(),
		wallClock: tube.Time(in.Number()), name: string(in.Bytes()), rules: in.Rest(),
	}
}

func runEntry(run engine.Run) []byte {
	return codec.AppendNumbers(codec.AppendBytes([]byte{entryRun}, run.Schedule), uint64(run.Last), uint64(run.At))
}

func readRun(in *codec.Reader) engine.Run {
	return engine.Run{Schedule: string(in.Bytes()), Last: tube.Time(in.Number()), At: tube.Time(in.Number())}
}

func appendInput(dst []byte, in engine.Input) []byte {
	origin := in.Session.Origin()
	start := func(kind uint64) []byte { return codec.AppendNumbers(dst, kind, origin.Conn) }
	switch in.Kind {
	case engine.Connect:
		dst = appendJSON(appendJSON(start(inputConnect), storePeer(origin.Peer)), storePermit(in.Permit))
	case engine.SetPermit:
		dst = appendJSON(start(inputPermit), storePermit(in.Permit))
	case engine.Command:
		dst = appendCommand(start(inputCommand), in.Command)
	case engine.Step:
		if in.Verdicts == nil {
			return start(inputStep)
		}
		dst = appendIDs(appendIDs(start(inputVerdicts), in.Verdicts.Matched), in.Verdicts.Skipped)
	case engine.Postpone:
		dst = codec.AppendNumbers(start(inputPostpone), in.Reply.Job, uint64(in.Reply.Verb))
	case engine.GiveUp:
		dst = codec.AppendBytes(start(inputGiveUp), in.Command.Fault)
	case engine.HangUp:
		if in.UnsentFrom == 0 {
			return start(inputHangUp)
		}
		dst = codec.AppendNumbers(start(inputHangUpAt), uint64(in.UnsentFrom))
	case engine.Disconnect, engine.Evict:
		dst = start(inputDisconnect)
	case engine.Suspend:
		dst = start(inputSuspend)
	case engine.Resume:
		dst = start(inputResume)
	}
	return dst
}

// readInput returns an input without its session, and where it came from. The
// origin has a peer only for a Connect. A command is read into cmd.
func readInput(in *codec.Reader, cmd *protocol.Command) (input engine.Input, from engine.Origin) {
	kind := in.Number()
	switch from.Conn = in.Number(); kind {
	case inputConnect:
		from.Peer = readJSON[storedPeer](in).peer()
		input = engine.Input{Kind: engine.Connect, Permit: readJSON[*storedPermit](in).permit()}
	case inputPermit:
		input = engine.Input{Kind: engine.SetPermit, Permit: readJSON[*storedPermit](in).permit()}
	case inputCommand:
		readCommand(in, cmd)
		input = engine.Input{Kind: engine.Command, Command: cmd}
	case inputStep:
		input = engine.Input{Kind: engine.Step, Jobs: PerEntry}
	case inputVerdicts:
		input = engine.Input{Kind: engine.Step, Jobs: PerEntry, Verdicts: &engine.Verdicts{Matched: readIDs(in), Skipped: readIDs(in)}}
	case inputPostpone:
		input = engine.Input{Kind: engine.Postpone, Reply: &engine.Awaited{Job: in.Number(), Verb: protocol.Verb(in.NumberUpTo(math.MaxUint8))}}
	case inputGiveUp:
		*cmd = protocol.Command{Fault: protocol.Reply(in.Bytes())}
		input = engine.Input{Kind: engine.GiveUp, Command: cmd}
	case inputHangUp:
		input.Kind = engine.HangUp
	case inputHangUpAt:
		input = engine.Input{Kind: engine.HangUp, UnsentFrom: tube.Time(in.NumberUpTo(math.MaxInt64))}
	case inputDisconnect:
		input.Kind = engine.Disconnect
	case inputSuspend:
		input.Kind = engine.Suspend
	case inputResume:
		input.Kind = engine.Resume
	default:
		in.Fail()
	}
	return input, from
}

func appendIDs(dst []byte, ids []uint64) []byte {
	return codec.AppendNumbers(codec.AppendNumbers(dst, uint64(len(ids))), ids...)
}

func readIDs(in *codec.Reader) []uint64 {
	ids := make([]uint64, in.NumberUpTo(uint64(in.Len())))
	for i := range ids {
		ids[i] = in.Number()
	}
	return ids
}

func appendCommand(dst []byte, cmd *protocol.Command) []byte {
	body := cmd.Body
	if cmd.Fault != "" {
		body = nil // it would only be thrown away
	}
	dst = codec.AppendNumbers(dst, uint64(cmd.Verb), cmd.ID, uint64(cmd.Priority), uint64(cmd.Seconds), uint64(cmd.TTR),
		uint64(cmd.Count), cmd.Cursor[0], cmd.Cursor[1], codec.Bit(cmd.On))
	dst = codec.AppendBytes(codec.AppendBytes(dst, cmd.Fault), cmd.State)
	dst = codec.AppendBytes(codec.AppendBytes(codec.AppendBytes(dst, cmd.Tube), cmd.To), body)
	switch {
	case cmd.Verb == protocol.DescribeGroup, cmd.Verb == protocol.PauseGroup:
		dst = codec.AppendBytes(dst, cmd.Group)
	case cmd.Verb.TakesText():
		dst = codec.AppendBytes(codec.AppendBytes(dst, cmd.Outcome), cmd.Text)
	case cmd.Verb == protocol.ImportJob:
		dst = codec.AppendNumbers(dst, uint64(cmd.Reserves))
	case cmd.Verb.TakesFilter():
		dst = codec.AppendBytes(dst, cmd.Filter)
	}
	return dst
}

func readCommand(in *codec.Reader, cmd *protocol.Command) {
	verb := in.Number()
	*cmd = protocol.Command{
		Verb: protocol.Verb(verb), ID: in.Number(),
		Priority: in.Uint32(), Seconds: in.Uint32(), TTR: in.Uint32(), Count: in.Uint32(),
		Cursor: [2]uint64{in.Number(), in.Number()}, On: in.Bool(),
		Fault: protocol.Reply(in.Bytes()), State: string(in.Bytes()), Tube: in.Bytes(), To: in.Bytes(), Body: in.Bytes(),
	}
	switch badLine := verb == uint64(protocol.None) && cmd.Fault != ""; {
	case !badLine && !engine.Knows(verb):
		in.Fail()
	case cmd.Verb == protocol.DescribeGroup, cmd.Verb == protocol.PauseGroup:
		cmd.Group = in.Bytes()
	case cmd.Verb.TakesText():
		cmd.Outcome, cmd.Text = string(in.Bytes()), in.Bytes()
	case cmd.Verb == protocol.ImportJob:
		cmd.Reserves = in.Uint32()
	case cmd.Verb.TakesFilter():
		cmd.Filter = in.Bytes()
	}
}

// appendJSON is for what is rare, and for types that cannot fail to encode.
func appendJSON[T any](dst []byte, value T) []byte {
	text, _ := json.Marshal(value)
	return codec.AppendBytes(dst, text)
}

// readJSON fails on a field that it does not know: a node that passed over one
// would differ from the others without a word.
func readJSON[T any](in *codec.Reader) (value T) {
	if store.UnmarshalStrict(in.Bytes(), &value) != nil {
		in.Fail()
	}
	return value
}
