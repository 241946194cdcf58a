package protocol

import "testing"

func TestAnImportSurvivesAHandoverAtEveryByte(t *testing.T) {
	const input = "import-job 1 2 3 4 buried 5\r\nbody\r\n"
	for cut := range len(input) {
		var c Command
		before, after := Parser{MaxJobSize: 9}, Parser{MaxJobSize: 9}
		used, _ := before.Next([]byte(input[:cut]), &c)
		state, _ := before.MarshalBinary()
		if err := after.UnmarshalBinary(state); err != nil {
			t.Fatal(err)
		}
		_, ok := after.Next([]byte(input[used:]), &c)
		if !ok || c.Verb != ImportJob || c.State != "buried" || c.Reserves != 5 || string(c.Body) != "body" {
			t.Errorf("cut at %d, it reads as %+v", cut, c)
		}
		if after.Next([]byte("put 0 0 1 1\r\nx\r\n"), &c); c.Verb != Put || c.Reserves != 0 {
			t.Errorf("cut at %d, the next put reads as %+v", cut, c)
		}
	}
}
