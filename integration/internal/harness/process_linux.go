package harness

import "syscall"

// dieWithParent ends a child even when the tests time out and run no cleanup.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
