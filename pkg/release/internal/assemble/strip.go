package assemble

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// strip replaces a 64-bit program, which may be a hard link into conda's cache, by a copy that has only what is loaded.
// Cutting the file short would not do: conda puts a segment behind the symbols.
func strip(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var header elf.Header64
	if err := binary.Read(file, binary.LittleEndian, &header); err != nil {
		return err
	}
	segments := make([]elf.Prog64, header.Phnum)
	if err := binary.Read(io.NewSectionReader(file, int64(header.Phoff), 1<<20), binary.LittleEndian, segments); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	stripped, err := os.Create(path)
	if err != nil {
		return err
	}
	moved, err := pack(stripped, file, segments)
	header.Shoff, header.Shnum, header.Shstrndx = 0, 0, 0
	return errors.Join(err,
		binary.Write(io.NewOffsetWriter(stripped, 0), binary.LittleEndian, header),
		binary.Write(io.NewOffsetWriter(stripped, int64(header.Phoff)), binary.LittleEndian, moved),
		stripped.Close())
}

// pack copies the loaded segments with the gaps between them closed, as far as their alignment allows, and returns the new table.
func pack(to io.WriterAt, from io.ReaderAt, segments []elf.Prog64) ([]elf.Prog64, error) {
	moved := slices.Clone(segments)
	var end uint64
	for _, load := range segments {
		if elf.ProgType(load.Type) != elf.PT_LOAD {
			continue
		}
		gap := (load.Off - min(end, load.Off)) / load.Align * load.Align
		if _, err := io.Copy(io.NewOffsetWriter(to, int64(load.Off-gap)), io.NewSectionReader(from, int64(load.Off), int64(load.Filesz))); err != nil {
			return nil, err
		}
		end = load.Off - gap + load.Filesz
		for i, segment := range segments {
			if segment.Off >= load.Off {
				moved[i].Off = segment.Off - gap
			}
		}
	}
	return moved, nil
}
