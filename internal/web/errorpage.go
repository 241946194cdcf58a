package web

import (
	"fmt"
	"html"
	"net/http"
	"strings"
)

// errorPage loads nothing, since whoever was refused would be refused the style sheets too.
const errorPage = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%[1]s · beanpole</title>
<h1>%[1]s</h1>
<p>The reason: %[2]s.</p>
<p><a href="%[3]s">%[4]s</a></p>
</html>
`

// A browserWindow is where an answer goes that a person will read, and no program.
type browserWindow struct {
	http.ResponseWriter
	path string
}

// forBrowser marks the answer to a link or a typed address. Some programs accept text/html by
// default, and must still get JSON, but only a browser's window also asks for XHTML.
func forBrowser(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
	if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "application/xhtml+xml") {
		return browserWindow{w, r.URL.EscapedPath()}
	}
	return w
}

// Unwrap is for http.ResponseController.
func (w browserWindow) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w browserWindow) showError(e *statusError) {
	title, link := "This page cannot be shown", "Go to the dashboard"
	home := "./" + strings.Repeat("../", max(0, strings.Count(w.path, "/")-1)) // a proxy may have added a prefix
	switch {
	case e.status == http.StatusUnauthorized:
		title, link = "The sign-in was refused", "Sign in again"
	case strings.HasSuffix(w.path, "/body"):
		title = "The download has failed"
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(e.status)
	_, _ = fmt.Fprintf(w, errorPage, title, html.EscapeString(e.Message), home, link) // the client may have gone
}
