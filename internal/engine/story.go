package engine

import "beanpole/protocol"

func jobStory(_ *Engine, s *Session, _ *protocol.Command) { s.reply(protocol.UnknownCommand) }
