package payload

import "testing"

const (
	backburnerJob = `{"class":"Mail::Sender","args":[7,{"to":["ada","bob"]},null]}`
	contextJob    = `{"illuminate:log:context":{"data":{"id":"i:7;","name":"s:4:\"acme\";","text":"s:1:\"7\";","none":"N;"},"hidden":[]},"v":"i:7;"}`
)

var pathCases = []struct{ body, path, want string }{
	{`{"a":{"b":1},"c":2}`, "a.b|c", "1"},
	{`{"a":{"b":null},"c":2}`, "x|a.b|c", "2"},
	{`{"a":"encrypted","c":2}`, "a.b|c", "2"},
	{`{"a":7}`, "a.b|c", `a has no fields; and the body has no "c"; it has a`},

	{backburnerJob, "args.0", "7"},
	{backburnerJob, "args.1.to.1", "bob"},
	{backburnerJob, "args.2", "args.2 is null"},
	{backburnerJob, "args.3", `args has no "3"; it has 0, 1, 2`},
	{backburnerJob, "args.-1", `args has no "-1"; it has 0, 1, 2`},
	{backburnerJob, "args.01", `args has no "01"; it has 0, 1, 2`},
	{` [ [ 1 , "a:1:{i:0;i:5;}" ] ] `, "0.1.0", "5"},

	{`O:13:"app\jobs\Send":1:{s:6:"userId";i:7;}`, "userId", "7"},
	{"O:8:\"stdClass\":1:{s:4:\"data\";a:1:{s:3:\"nid\";s:1:\"7\";}}\r\n", "data.nid", "7"},
	{`a:1:{s:1:"a";i:1;}`, "b", `the body has no "b"; it has a`},
	{`a:1:{s:1:"a";i:1;`, "a|b", "the body is cut short or damaged"},
	{`i:7;`, "a", "the body is not JSON: invalid character 'i' looking for beginning of value"},
	{`O:36:\"Symfony\\Component\\Messenger\\Envelope\":1:{s:1:\"a\";i:1;}`, "a", "1"},

	{contextJob, "illuminate:log:context.data.id", "7"},
	{contextJob, "illuminate:log:context.data.name", "acme"},
	{contextJob, "illuminate:log:context.data.text", "7"},
	{contextJob, "illuminate:log:context.data.none", "illuminate:log:context.data.none is null"},
	{contextJob, "v", "i:7;"},

	{`{"v":{"1":"2","a":["-3","-0","04","5.0","6\"7","\\","8"]}}`, "v", `{"1":2,"a":[-3,"-0","04","5.0","6\"7","\\",8]}`},
	{`a:1:{i:0;a:2:{i:0;s:1:"0";i:1;s:2:"1 ";}}`, "0", `["0":0,"1":"1 "]`},
}

func TestPaths(t *testing.T) {
	for _, c := range pathCases {
		if got := tried([]byte(c.body), c.path); got != c.want {
			t.Errorf("%s of %s is %s, want %s", c.path, c.body, got, c.want)
		}
	}
}
