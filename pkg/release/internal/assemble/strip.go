package assemble

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
)

// strip replaces a 64-bit program by a copy that ends with its last segment. The file may be a hard link into conda's cache.
func strip(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	program, err := elf.NewFile(file)
	if err != nil {
		return err
	}
	var end uint64
	for _, segment := range program.Progs {
		end = max(end, segment.Off+segment.Filesz)
	}
	var header elf.Header64
	if err := binary.Read(file, program.ByteOrder, &header); err != nil {
		return err
	}
	header.Shoff, header.Shnum, header.Shstrndx = 0, 0, 0
	head, err := binary.Append(nil, program.ByteOrder, header)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return save(path, io.MultiReader(bytes.NewReader(head), io.LimitReader(file, int64(end)-int64(len(head)))))
}
