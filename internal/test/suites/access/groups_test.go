package access_test

import (
	"strings"
	"testing"
)

func TestOnlyThoseWhoMayPeekSeeAGroupsName(t *testing.T) {
	t.Parallel()
	s := start(t, "[[tube]]\nmatch = 'mine'\ngroup_by = 'k'\n"+roles["producer"]+roles["consumer"])
	producer, consumer := s.as("producer"), s.as("consumer")
	producer.Expect("use mine", "USING mine")
	id := producer.Put(0, 0, 60, `{"k":"secret"}`)
	for _, command := range []string{"describe-job " + id, "list-jobs mine ready", "list-groups mine", "describe-group mine secret"} {
		if line, body := producer.Do(command); line != denied && !strings.Contains(body, "tube: mine") || strings.Contains(body, "secret") {
			t.Errorf("%s gave the producer %s %s", command, line, body)
		}
		if line, body := consumer.Do(command); !strings.Contains(body, "secret") {
			t.Errorf("%s gave the consumer %s %s", command, line, body)
		}
	}
}
