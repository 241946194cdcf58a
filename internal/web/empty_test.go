package web

import "testing"

func TestAnEmptyTubeKeepsItsRowAndMetrics(t *testing.T) {
	f := start(t, "")
	f.want("POST tube/pause?tube=a", 200, `"pause_left":4294967295`)
	for _, id := range []string{"1", "2"} {
		f.want("POST jobs?tube=a", 200, `"id":`+id)
		f.want("DELETE jobs/"+id, 200, `"count":1`)
	}
	f.want("GET tube?tube=a", 200, `"pause":4294967295,`)
	f.want("GET /metrics", 200, `beanpole_tube_held_back{reason="paused",tube="a"} 1`)
	f.want("POST tube/pause?tube=a&seconds=0", 200, `"pause_left":0`)
	f.want("GET overview", 200, `"tubes":1,`)
	f.want("GET tubes?filter=a&sort=puts&order=desc&limit=1", 200, `"puts":2,"deletes":2,`)
	f.want("GET /metrics", 200, `beanpole_tube_puts_total{tube="a"} 2`)
}
