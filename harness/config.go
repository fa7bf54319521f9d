package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// FindConfig returns the path of the .simctl.yaml in the working folder, or above it in the same git repository, or "".
func FindConfig() string { return catalog.FindConfig() }

// ConfigSchema returns the JSON Schema of .simctl.yaml.
func ConfigSchema() ([]byte, error) { return catalog.ConfigSchema() }

// Init writes a .simctl.yaml for the checkout that holds the working folder, and returns its path. It never replaces one.
// own are the files and folders of the repository's scenarios and definitions.
func Init(own []string) (string, error) {
	exists := func(path string) error {
		return badInput(fmt.Errorf("%s exists, and is left as it is; `simctl lint` checks it", path))
	}
	if found := FindConfig(); found != "" {
		return "", exists(found)
	}
	path, text, err := catalog.NewConfig(catalog.Query{Core: steps.Vocabulary, Clouds: clouds, Args: own})
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", exists(path)
	} else if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return path, errors.Join(err, file.Close())
}
