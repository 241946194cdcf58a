package schedule_test

import (
	"hash/crc32"
	"testing"
	"time"

	"beanpole/internal/config/schedule"
)

func TestExpressionsKeepTheirStoredTexts(t *testing.T) {
	for expression, mark := range map[string]string{
		"0 6 20,* * WED": "v2 ", "0 6 20 * 3,?": "v2 ", "0 6 20,* * fri-sun": "v2 ", "0 6 29 2 */7": "v2 ",
		"0 6 * * WED": "", "0 6 20,* * *": "", "0 6 20,*/2 * WED": "", "0 6 29 2 *": "", "@yearly": "", "@every 1d": "",
		"0 6 20,* * Wednesday": "", "0 6 20,* * fri-mon": "", "0 6 20,* * 07": "", "0 6 * feb mon#5": "",
	} {
		times, err := schedule.Parse(expression, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := times.MarshalText(); string(text) != "UTC "+mark+expression {
			t.Errorf("%s is stored as %q", expression, text)
		}
	}
}

func TestAStoredTextWithoutItsMarkKeepsItsChecksumAndGetsAllRuns(t *testing.T) {
	const expression, daily = "0 6 20,* * WED", "2027-01-01 2027-01-02"
	stored := parse(t, "UTC", expression)
	if got := dates(stored, daily); got != daily {
		t.Errorf("it runs on %s", got)
	}
	if want := crc32.ChecksumIEEE([]byte("UTC " + expression)); stored.Checksum() != want {
		t.Errorf("its checksum is %x, want %x", stored.Checksum(), want)
	}
}
