package expr

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

const (
	seededStringName = "random.seededString"
	seededIntName    = "random.seededInt"
	passwordName     = "random.password"

	maxPasswordLength = 1024

	seededAlphabet   = "0123456789abcdefghijklmnopqrstuvwxyz"
	passwordAlphabet = seededAlphabet + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func randomFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		function(seededStringName, seededString, cel.StringType, cel.IntType, cel.StringType),
		function(seededIntName, seededInt, cel.IntType, cel.IntType, cel.IntType, cel.StringType),
		function(passwordName, password, cel.StringType, cel.IntType),
	}
}

// seededString repeats after eight characters. So does kro's, and names made by it must not change.
func seededString(args ...ref.Val) ref.Val {
	length := intOf(args[0])
	if length < 1 {
		return types.NewErr("%s: the length must be at least 1", seededStringName)
	}
	digest := sha256.Sum256([]byte(textOf(args[1])))
	text := make([]byte, length)
	for i := range text {
		word := binary.BigEndian.Uint32(digest[i*4%sha256.Size:])
		text[i] = seededAlphabet[word%uint32(len(seededAlphabet))]
	}
	return types.String(text)
}

func seededInt(args ...ref.Val) ref.Val {
	low, high := intOf(args[0]), intOf(args[1])
	if low >= high {
		return types.NewErr("%s: the first bound must be less than the second", seededIntName)
	}
	digest := sha256.Sum256([]byte(textOf(args[2])))
	return types.Int(low + int64(binary.BigEndian.Uint64(digest[:])%uint64(high-low)))
}

func password(args ...ref.Val) ref.Val {
	length := intOf(args[0])
	if length < 1 || length > maxPasswordLength {
		return types.NewErr("%s: the length must be from 1 to %d", passwordName, maxPasswordLength)
	}
	text := make([]byte, 0, length)
	for len(text) < int(length) {
		var drawn [1]byte
		rand.Read(drawn[:])
		// Taking a remainder instead would favour the first characters.
		if index := int(drawn[0] % 64); index < len(passwordAlphabet) {
			text = append(text, passwordAlphabet[index])
		}
	}
	return types.String(text)
}
