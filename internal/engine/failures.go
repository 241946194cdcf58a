package engine

import "beanpole/protocol"

func listFailures(_ *Engine, s *Session, _ *protocol.Command) { s.reply(protocol.UnknownCommand) }
