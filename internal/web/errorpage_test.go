package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyABrowserWindowGetsAnErrorAsAPage(t *testing.T) {
	site := New(Config{Password: "secret"})
	for accept, want := range map[string]string{
		"text/html,application/xhtml+xml,*/*;q=0.8": "<h1>The sign-in was refused</h1>",
		"text/html, image/gif, */*; q=.2":           `{"error":`,
		"":                                          `{"error":`,
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		r.Header.Set("Accept", accept)
		site.ServeHTTP(w, r)
		if w.Code != http.StatusUnauthorized || w.Header().Get("WWW-Authenticate") == "" || !strings.Contains(w.Body.String(), want) {
			t.Errorf("for %q the answer is %d %s", accept, w.Code, w.Body)
		}
	}
}

func TestAnErrorPageShowsItsReasonAsText(t *testing.T) {
	w := httptest.NewRecorder()
	browserWindow{w, "/api/jobs/1"}.showError(&statusError{status: http.StatusNotFound, Message: "no <b>100%s</b> & more"})
	for _, want := range []string{"The reason: no &lt;b&gt;100%s&lt;/b&gt; &amp; more.", `<a href="./../../">`} {
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("the page lacks %q:\n%s", want, w.Body)
		}
	}
}
