//go:build !linux

package flat

func adviseHugePages([]byte) {}
