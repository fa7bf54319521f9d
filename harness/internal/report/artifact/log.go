package artifact

import (
	"io"
	"os"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

const (
	excerptLines = 25
	excerptWidth = 600
	// mostBytes bounds what is read of a log: the end of the scenario's part.
	mostBytes = 32 << 20
)

// Log is a program's log from some point on.
type Log struct {
	Name, Path string
	offset     int64
}

// Mark returns a log from its present end on.
func Mark(name, path string) Log {
	log := Log{Name: name, Path: path}
	if info, err := os.Stat(path); err == nil {
		log.offset = info.Size()
	}
	return log
}

// SaveLog writes NAME.log without the lines of other scenarios.
func (f Folder) SaveLog(log Log, filter Filter) (result.LogExcerpt, error) {
	excerpt := result.LogExcerpt{Component: log.Name}
	if f.Root == "" && !filter.Excerpt {
		return excerpt, nil
	}
	text, err := log.read()
	if err != nil {
		return excerpt, err
	}
	kept, own := filter.apply(text)
	if filter.Excerpt {
		clean := redact.For(f.Secrets)
		for _, line := range own[max(0, len(own)-excerptLines):] {
			line = strings.Join(strings.Fields(clean(line)), " ")
			excerpt.Lines = append(excerpt.Lines, strings.ToValidUTF8(line[:min(len(line), excerptWidth)], ""))
		}
	}
	excerpt.Path, err = f.write(log.Name+".log", kept)
	return excerpt, err
}

func (l Log) read() (string, error) {
	file, err := os.Open(l.Path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	start := max(l.offset, end-mostBytes)
	var text strings.Builder
	text.Grow(int(max(0, end-start)))
	_, err = io.Copy(&text, io.NewSectionReader(file, start, end-start))
	return text.String(), err
}
