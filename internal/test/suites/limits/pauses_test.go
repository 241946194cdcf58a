package limits_test

import (
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestPausesOfEmptyTubesAreChargedToMemory(t *testing.T) {
	for name, commands := range map[string]string{"absent": "set-pause %[1]s 600\r\n", "used": "use %[1]s\r\npause-tube %[1]s 600\r\n"} {
		t.Run(name, func(t *testing.T) {
			c := testbed.Start(t, "--max-memory", "1MB").Dial()
			c.Put(0, 0, 60, "job")
			long, last := strings.Repeat("n", 190), ""
			for batch := 0; last != "OUT_OF_MEMORY"; batch++ {
				if batch == 100 {
					t.Fatal("no pause is refused")
				}
				var text strings.Builder
				for i := range 100 {
					fmt.Fprintf(&text, commands, fmt.Sprint(long, 100*batch+i))
				}
				c.Send(text.String())
				for range strings.Count(text.String(), "\n") {
					last, _ = c.Reply()
				}
			}
			c.Expect("pause-tube default 600", "PAUSED") // it has a job
			c.Expect("pause-tube "+long+"0 0", "PAUSED")
		})
	}
}
