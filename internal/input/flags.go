package input

import (
	"encoding/csv"
	"os"
	"regexp"
	"slices"
	"strings"
)

var topicPrefix = regexp.MustCompile(`^([\w.-]+):`)

// Set takes the value of --field, --map, --preset, --time-unit or --time-format.
// A value that begins with TOPIC: is for that topic alone.
func (o *Options) Set(flag, value string) error {
	values, err := splitValues(flag, value)
	for _, value := range values {
		target := o
		if prefix := topicPrefix.FindStringSubmatch(value); prefix != nil && (flag != "map" || !exists(value)) {
			target, value = o.topic(prefix[1]), value[len(prefix[0]):]
		}
		switch flag {
		case "field":
			target.Fields = append(target.Fields, value)
		case "map":
			target.Map = value
		case "preset":
			target.Preset = value
		case "time-unit":
			target.TimeUnit = value
		case "time-format":
			target.TimeFormat = value
		}
	}
	return err
}

// splitValues lets one environment variable hold several values. Paths and
// layouts have commas of their own, so they are split only if each part names a topic.
func splitValues(flag, value string) ([]string, error) {
	if flag == "field" {
		if value == "" {
			return nil, nil
		}
		return csv.NewReader(strings.NewReader(value)).Read()
	}
	parts := strings.Split(value, ",")
	if slices.ContainsFunc(parts[1:], func(part string) bool { return !topicPrefix.MatchString(part) }) {
		return []string{value}, nil
	}
	return parts, nil
}

func (o *Options) topic(name string) *Options {
	if o.Topics == nil {
		o.Topics = map[string]*Options{}
	}
	if o.Topics[name] == nil {
		o.Topics[name] = &Options{}
	}
	return o.Topics[name]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
