package protocol

import (
	"bytes"
	"math"
	"strconv"
)

// leadingNumber reads the digits that start the text, in the one pass that finds
// their end.
func leadingNumber(text []byte) (n uint64, rest []byte, ok bool) {
	for i, b := range text {
		digit := uint64(b - '0')
		if digit > 9 {
			return n, text[i:], i > 0
		}
		if n >= math.MaxUint64/10 && n > (math.MaxUint64-digit)/10 {
			return 0, nil, false
		}
		n = n*10 + digit
	}
	return n, nil, len(text) > 0
}

func number(digits []byte) (n uint64, ok bool) {
	n, rest, ok := leadingNumber(digits)
	return n, ok && len(rest) == 0
}

// looseNumber reads the timeout of a reserve or the bound of a kick. beanstalkd
// is lax about these two, so clients send whatever their language prints: 0.5, +0
// or 1.0e-05. The fraction is dropped. A negative number means no limit, as does
// a language's largest integer.
func looseNumber(word []byte) (n uint32, ok bool) {
	if whole, ok := number(word); ok {
		return uint32(min(whole, math.MaxUint32)), true
	}
	if len(bytes.TrimLeft(word, "0123456789+-.eE")) > 0 { // ParseFloat also takes NaN and hexadecimal
		return 0, false
	}
	f, err := strconv.ParseFloat(string(word), 64)
	switch {
	case err != nil || math.Abs(f) >= 1<<64:
		return 0, false
	case f <= -1 || f >= math.MaxUint32:
		return math.MaxUint32, true
	}
	return uint32(max(f, 0)), true
}
