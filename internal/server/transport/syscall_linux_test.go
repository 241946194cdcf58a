package transport

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestRecvAndSendKeepToTheirSlicesAndNeverBlock(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(pair[0])
	expect := func(what string, want int, wantErrno unix.Errno) func(int, unix.Errno) {
		return func(n int, errno unix.Errno) {
			t.Helper()
			if n != want || errno != wantErrno {
				t.Fatalf("%s gave %d and errno %d, want %d and %d", what, n, errno, want, wantErrno)
			}
		}
	}

	buf := []byte("......")
	expect("an empty socket", 0, unix.EAGAIN)(recv(pair[0], buf))
	expect("sending nil", 0, 0)(send(pair[1], nil))
	expect("sending", 3, 0)(send(pair[1], []byte("abcde")[1:4]))
	expect("a short buffer", 2, 0)(recv(pair[0], buf[1:3]))
	expect("a long buffer", 1, 0)(recv(pair[0], buf[4:]))
	if string(buf) != ".bc.d." {
		t.Errorf("received %q", buf)
	}

	flood := make([]byte, 16<<20)
	if n, errno := send(pair[0], flood); n == 0 || n == len(flood) || errno != 0 {
		t.Fatalf("a flood gave %d and errno %d", n, errno)
	}
	expect("a full socket", 0, unix.EAGAIN)(send(pair[0], flood))
	if err := unix.Close(pair[1]); err != nil {
		t.Fatal(err)
	}
	expect("a peer that left data unread", 0, unix.ECONNRESET)(recv(pair[0], buf))
	expect("the end", 0, 0)(recv(pair[0], buf))
	expect("sending to nobody", 0, unix.EPIPE)(send(pair[0], buf))
}
