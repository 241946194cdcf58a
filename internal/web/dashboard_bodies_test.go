package web

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// written returns a body that Laravel or Symfony wrote, when testdata/write.php ran.
func written(t *testing.T, name string) string {
	t.Helper()
	body, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func testPayloads(t *testing.T, browser chromium) {
	const escaped = `żółw 😀 https://example.com/a "b"\u001b[1m\u202e<b>`
	cases := []struct {
		body, row string
		page      []string
	}{
		{written(t, "laravel"), "SendInvoice note: order 1000,", []string{`Laravel classApp\SendInvoice`, `"to": "ada@example.com"`}},
		{written(t, "laravel-chained"), "2 more in its chain note: first,", []string{`chainApp\ImportApp\SendInvoice`, `"file": "imports/Zoë.csv"`}},
		{written(t, "laravel-encrypted"), "ChargeCardEncrypted uuid: ", []string{"only the application’s key can open"}},
		{written(t, "laravel-escaped"), escaped, []string{`"note": "` + escaped}},
		{written(t, "laravel-large"), "(70000 bytes), to: ada@", []string{"the first 64 KiB of 69.1 KiB", `"to": "ada@example.com"`}},
		{written(t, "symfony"), "Zoë O'Brien", []string{"Symfony classTask", `"Zoë O'Brien"`}},
		{written(t, "symfony-binary"), "(binary) ff fe", []string{`"(binary) ff fe"`}},
		{`{"job":"a","data":{"command":"O:1:\"A\":1:{s:999999999999:\""}}`, "", []string{"is cut short or damaged"}},
		{`{ "a" : [ ] , "a" : 12345678901234567890 }`, `{ "a" : [ ]`, []string{"{\n  \"a\": [ ],\n  \"a\": 12345678901234567890\n}"}},
		{"a\tb\u200b", `a\tb\u200b`, []string{"a\tb" + `\u200b`}},
		{"\x00<b>", "Binary 00 3c 62 3e", []string{"00 3c 62 3e"}},
	}
	f := start(t, "")
	c := f.use("a")
	for _, one := range cases {
		c.Put(0, 0, 60, one.body)
	}
	b := f.open(browser, "tube?name=a")
	for i, one := range cases {
		b.see(row(i+1), one.row)
	}
	b.photograph("payloads")
	for i, one := range cases {
		b.visit(fmt.Sprint("job?id=", i+1))
		for _, text := range append(one.page, fmt.Sprint("Job #", i+1)) {
			b.see("main", text)
		}
	}
}

func testMarkup(t *testing.T, browser chromium) {
	const markup = `<img src=static/icon.svg onload=document.title=1><script>document.title = 1</script>&amp;`
	f := start(t, "")
	c := f.use("a")
	c.Put(0, 0, 60, markup)
	c.Put(0, 0, 60, `{"job":"a","displayName":`+quote(markup)+`}`)
	c.Put(0, 0, 60, fmt.Sprintf(`O:1:"A":1:{s:%[1]d:"%[2]s";s:%[1]d:"%[2]s";}`, len(markup), markup))
	b := f.open(browser, "")
	for _, page := range []string{
		"job?id=1", "tube?name=a", "job?id=2", "tube?name=a&state=classes", "job?id=3",
		"tube?name=" + url.QueryEscape(markup), "tube?name=a&state=buried&grep=" + url.QueryEscape(markup),
	} {
		b.visit("schedules")
		b.see("h1", "Schedules")
		b.visit(page)
		b.see("main", markup)
		b.await("!document.querySelector('main :is(img, script)') && document.title.endsWith('beanpole')")
	}
}

// testDamage runs the program itself, since only that has a log.
func testDamage(t *testing.T, browser chromium) {
	dir, address := t.TempDir(), "127.0.0.1:"+testbed.FreePort(t)
	c := testbed.Start(t, "-b", dir, "-F", "--body-cache", "64kB", "--http", address).Dial()
	for id := 1; id <= 100; id++ {
		c.Put(0, 0, 60, fmt.Sprintf("job %03d %s", id, strings.Repeat("x", 2040)))
	}
	b := browser.open(t, "http://"+address)
	b.seeOnly(cell("default", "Size"), "200 KiB")
	for _, fact := range []string{"of 62.5 KiB", "Cache hits0 of 0", "Free on its disk"} {
		b.see("dl div", fact)
	}

	segments, err := filepath.Glob(filepath.Join(dir, "*.wal"))
	b.check(err)
	for _, path := range segments {
		data, err := os.ReadFile(path)
		b.check(err)
		b.check(os.WriteFile(path, bytes.Replace(data, []byte("job 050"), []byte("job ???"), 1), 0o600))
	}
	b.visit("job?id=50")
	b.see(".empty", "Its body cannot be read")
	b.visit("tube?name=default&size=50")
	b.see(row(50), "Damaged")
	b.see(".notice", "cannot read 1 job")
	b.photograph("damaged")
	b.visit("job?id=50")
	b.click(".heading", "Delete")
	b.confirm("Delete job #50?", "Delete")
	b.see(".empty", "the history does not have its body")
	c.Expect("peek 50", "NOT_FOUND")
}
