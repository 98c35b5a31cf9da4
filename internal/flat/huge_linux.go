package flat

import "syscall"

func adviseHugePages(memory []byte) {
	// Only advice: a kernel that declines costs speed and nothing else.
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE)
}
