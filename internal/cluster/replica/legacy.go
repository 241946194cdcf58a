package replica

import "beanpole/internal/engine"

// level reads the feature level, which a snapshot of the first release lacks.
func (own *image) level() engine.Level { return max(engine.FirstLevel, engine.Level(own.Level)) }
