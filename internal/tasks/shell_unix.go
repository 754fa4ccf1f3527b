//go:build unix

package tasks

import (
	"os"
	"os/exec"
	"syscall"
)

// shell runs line in a session of its own. In a mere process group, one that asked the terminal for a password would be
// stopped for ever; this way it fails.
func shell(line string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails if the group has ended already
}

func askGroupToStop(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }
