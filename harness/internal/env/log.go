package env

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// LogPath returns the log of a manager or of a program of the control plane.
func (e *Environment) LogPath(name string) string { return filepath.Join(e.Dir, "logs", name+".log") }

// Logs names every program that has a log.
func (e *Environment) Logs() []string {
	entries, _ := os.ReadDir(filepath.Join(e.Dir, "logs"))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".log")
	}
	return names
}

func (e *Environment) openLog(name string) (*os.File, error) {
	file, err := os.OpenFile(e.LogPath(name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err == nil {
		e.onStop(func() { _ = file.Close() })
	}
	return file, err
}

// logTail returns the end of a log, or the start of the panic that ended it.
func (e *Environment) logTail(name string) string {
	const window, lines, width = 64 << 10, 12, 400
	file, err := os.Open(e.LogPath(name))
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-window, io.SeekEnd)
	data, _ := io.ReadAll(file)
	// It is redacted before lines are cut, since half a credential has no shape to be known by.
	spec, _ := e.Spec(name)
	text := spec.redact(string(data))
	at := strings.LastIndex(text, "\npanic: ")
	all := strings.Split(strings.TrimSpace(text[at+1:]), "\n")
	if at >= 0 {
		all = all[:min(lines, len(all))]
	}
	all = all[max(0, len(all)-lines):]
	for i, line := range all {
		all[i] = strings.ToValidUTF8(line[:min(width, len(line))], "")
	}
	return strings.Join(all, "\n")
}
