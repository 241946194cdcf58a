package web

import (
	"html/template"
	"net/http"
	"strings"
)

// errorPage loads nothing, since whoever was refused would be refused the style sheets too.
var errorPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{{.Title}} · beanpole</title>
<h1>{{.Title}}</h1>
<p>The reason: {{.Reason}}.</p>
<p><a href="{{.Home}}">{{.Link}}</a></p>
</html>
`))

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
	page := struct{ Title, Reason, Home, Link string }{
		Title: "This page cannot be shown", Reason: e.Message, Link: "Go to the dashboard",
		Home: "./" + strings.Repeat("../", max(0, strings.Count(w.path, "/")-1)), // a proxy may have added a prefix
	}
	switch {
	case e.status == http.StatusUnauthorized:
		page.Title, page.Link = "The sign-in was refused", "Sign in again"
	case strings.HasSuffix(w.path, "/body"):
		page.Title = "The download has failed"
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(e.status)
	_ = errorPage.Execute(w, page) // the client may have gone
}
