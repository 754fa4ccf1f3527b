package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// ask LOG METHOD PATH [BODY] sends a request to the server whose standard error is in the file LOG, and prints the reply.
// It uses $TARRY_TOKEN, or else the token that the server printed.
func ask(ts *testscript.TestScript, _ bool, args []string) {
	token := ts.Getenv("TARRY_TOKEN")
	if await(ts, false, []string{args[0], "with the runs in"}); token == "" {
		await(ts, false, []string{args[0], "#token="})
		token = regexp.MustCompile(`#token=(\w+)`).FindStringSubmatch(ts.ReadFile(args[0]))[1]
	}
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(ts.ReadFile(args[0]))
	request, err := http.NewRequest(args[1], address+args[2], strings.NewReader(strings.Join(args[3:], "")))
	ts.Check(err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	ts.Check(err)
	_, err = io.Copy(ts.Stdout(), reply.Body)
	ts.Check(err)
	ts.Check(reply.Body.Close())
}
