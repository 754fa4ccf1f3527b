package tarrytest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tarry/tarry/tarrytest"
)

var files = fstest.MapFS{
	"flows/mail.ml": {Data: []byte(`external send : unit -> unit = "send" let main () = Flow.sleep (Time.days 3); send ()`)},
	"flows/mail_test.ml": {Data: []byte(`
		let[@test] sends () = Mail.main (); Test.calls Mail.send = 1
		let[@verify] sends_always () = Mail.main (); true`)},
	"wrong.ml": {Data: []byte(`let[@test] sums () = 1 + 1 = 3`)},
}

func TestCasesThatPass(t *testing.T) {
	tarrytest.Run(t, files, "flows/mail_test.ml")
	tarrytest.Verify(t, files, "flows/mail_test.ml", tarrytest.Options{MaxFaults: new(0)})
}

func TestCasesThatFail(t *testing.T) {
	if os.Getenv("TARRYTEST_FAIL") != "" {
		tarrytest.Run(t, files, "wrong.ml")
		tarrytest.Verify(t, files, "flows/mail_test.ml", tarrytest.Options{})
		tarrytest.Run(t, files, "flows/mail.ml")
		return
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^TestCasesThatFail$")
	again.Env = append(os.Environ(), "TARRYTEST_FAIL=1")
	out, err := again.CombinedOutput()
	for _, want := range []string{
		"FAIL: TestCasesThatFail/sums", "`sums` returns false", "FAIL: TestCasesThatFail/sends_always",
		"uncaught exception Task_failed", "flows/mail.ml has no let[@test] case",
	} {
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("no %q in (%v):\n%s", want, err, out)
		}
	}
}
