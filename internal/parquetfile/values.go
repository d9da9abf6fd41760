package parquetfile

import "encoding/binary"

// lengthBytes precede each PLAIN value of a type without a fixed width.
const lengthBytes = 4

// values are consecutive PLAIN values, without NULLs.
type values struct {
	data    []byte
	count   int
	width   int      // 0 if each has its length in front
	offsets []uint32 // then: where in data each starts, and where the last ends
}

// cut takes count values off the front of data, and reports whether they are all there.
func (v *values) cut(data []byte, width, count int) (rest []byte, ok bool) {
	if count > len(data) || count*width > len(data) {
		return nil, false
	}
	end := count * width
	if width == 0 {
		v.offsets = resize(v.offsets, count+1)
		starts := v.offsets[:count]
		for i := range starts {
			if end+lengthBytes > len(data) {
				return nil, false
			}
			starts[i] = uint32(end)
			end += lengthBytes + int(binary.LittleEndian.Uint32(data[end:end+lengthBytes]))
		}
		if end > len(data) {
			return nil, false
		}
		v.offsets[count] = uint32(end)
	}
	v.data, v.count, v.width = data[:end], count, width
	return data[end:], true
}

// at returns one value, without its length.
func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]+lengthBytes : v.offsets[i+1]]
}

// encoded returns the values from i up to j, with their lengths.
func (v *values) encoded(i, j int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : j*v.width]
	}
	return v.data[v.offsets[i]:v.offsets[j]]
}

// slice returns the values from i up to j.
func (v *values) slice(i, j int) values {
	if v.width > 0 {
		return values{data: v.encoded(i, j), count: j - i, width: v.width}
	}
	return values{data: v.data, count: j - i, offsets: v.offsets[i : j+1]}
}

// appendEncoded appends the values that indices name, with their lengths.
func (v *values) appendEncoded(dst []byte, indices []uint32) []byte {
	for _, index := range indices {
		dst = append(dst, v.encoded(int(index), int(index)+1)...)
	}
	return dst
}

// signed reads an INT32 or an INT64.
func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}
