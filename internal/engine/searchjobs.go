package engine

import "beanpole/protocol"

func searchJobs(_ *Engine, s *Session, _ *protocol.Command) { s.reply(protocol.UnknownCommand) }
