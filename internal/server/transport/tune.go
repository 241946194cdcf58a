package transport

import (
	"net"
	"time"
)

// keepAlive gives up on a silent host after 55 seconds. A job that is sent just
// before then starts the wait again, and both waits must fit in two minutes.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 8}
