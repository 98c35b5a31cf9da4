package input

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"

	"github.com/twmb/avro"

	"shoal/internal/output"
)

// avroToJSON lets Avro values take the same paths as JSON ones. Unions lose
// their tags, timestamps become RFC 3339 and bytes become base64.
func avroToJSON(s *avro.Schema, data []byte) ([]byte, error) {
	var value any
	rest, err := s.Decode(data, &value)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes are left over", len(rest))
	}
	if err == nil {
		data, err = json.Marshal(jsonSafe(value))
	}
	if err != nil {
		return nil, Reject(ReasonMalformed, "not Avro of its schema: %s", output.Terminal(fmt.Sprintf("%.200s", err)))
	}
	return data, nil
}

// jsonSafe replaces, in place, the values that JSON has no good form for.
func jsonSafe(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			v[name] = jsonSafe(member)
		}
	case []any:
		for i, element := range v {
			v[i] = jsonSafe(element)
		}
	case float32:
		return jsonSafe(float64(v))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return json.Number(v.FloatString(digits))
	}
	return value
}
