package tasks

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// shell runs line with cmd.exe, which does not follow the quoting that os/exec would apply.
func shell(line string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CmdLine:       `cmd.exe /d /s /c "` + line + `"`,
		CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP,
	}
	return cmd
}

func killGroup(leader *os.Process) {
	_ = exec.Command("taskkill", "/f", "/t", "/pid", strconv.Itoa(leader.Pid)).Run() // it fails if they have all ended
}

// askGroupToStop does nothing, since a command could only be killed. So it is left to finish.
func askGroupToStop(*os.Process) {}
