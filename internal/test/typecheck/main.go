// Typecheck reports the type errors in the module for the platform that GOOS and
// GOARCH name. Unlike go build and go vet, it does not first compile the standard
// library and every dependency for that platform, which is most of their time.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
)

// A listedPackage is a part of what go list prints.
type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Standard        bool
}

// An importer finds the packages that one package imports among those already checked.
type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if renamed, ok := i.renamed[path]; ok {
		path = renamed
	}
	if p, ok := i.checked[path]; ok {
		return p, nil
	}
	return nil, errors.New("go list did not name it")
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	// Each package comes after those that it imports.
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Standard", "./...")
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list: %w", err)
	}
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return err
		}
		if p.ImportPath == "unsafe" {
			continue
		}
		if checked[p.ImportPath], err = p.check(positions, checked); err != nil {
			return err
		}
	}
	return nil
}

func (p *listedPackage) check(positions *token.FileSet, checked map[string]*types.Package) (*types.Package, error) {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	config := types.Config{
		Importer:         importer{checked, p.ImportMap},
		Sizes:            types.SizesFor("gc", build.Default.GOARCH),
		IgnoreFuncBodies: p.Standard,
	}
	return config.Check(p.ImportPath, positions, files, nil)
}
