package wire

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime"
)

// framer cuts a watch's stream into its JSON values.
type framer struct{ runtime.Framer }

func (framer) NewFrameReader(stream io.ReadCloser) io.ReadCloser {
	source := &source{stream: stream}
	return &frames{Closer: stream, source: source, values: jsontext.NewDecoder(source, lenient)}
}

type frames struct {
	io.Closer
	source *source
	values *jsontext.Decoder
	unread []byte
}

// Read returns one value, or io.ErrShortBuffer with as much of it as fits.
func (f *frames) Read(into []byte) (int, error) {
	if len(f.unread) == 0 {
		value, err := f.values.ReadValue()
		if err != nil {
			return 0, f.cause(err)
		}
		f.unread = value
	}
	n := copy(into, f.unread)
	if f.unread = f.unread[n:]; len(f.unread) > 0 {
		return n, io.ErrShortBuffer
	}
	return n, nil
}

// cause unwraps the end of a stream, which client-go recognises only by equality.
func (f *frames) cause(err error) error {
	for _, bare := range []error{io.ErrUnexpectedEOF, f.source.failure} {
		if errors.Is(err, bare) {
			return bare
		}
	}
	return err
}

// source remembers how its stream ended.
type source struct {
	stream  io.Reader
	failure error
}

func (s *source) Read(into []byte) (n int, _ error) {
	n, s.failure = s.stream.Read(into)
	return n, s.failure
}
