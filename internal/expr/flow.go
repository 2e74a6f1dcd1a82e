package expr

import (
	"maps"
	"slices"
)

// Origin is a set of places that a value may be computed from.
type Origin uint8

// The origins that matter: a value from a child or an input may be yet to come, and one from a Secret is never shown.
const (
	FromChild Origin = 1 << iota
	FromInput
	FromSecret
)

// maxFlowSize bounds the analysis of values that double at each step. Past it, every part has the origins of all.
const maxFlowSize = 10_000

// Flow gives the origins of a value's parts. It is immutable, and nil has no origins.
type Flow struct {
	// own applies to the value and to all that is in it; a map's keys and a list's length have only this.
	own    Origin
	fields map[string]*Flow
	// each applies to every item or field.
	each *Flow

	all  Origin
	size int
}

func newFlow(own Origin, fields map[string]*Flow, each *Flow) *Flow {
	maps.DeleteFunc(fields, func(_ string, field *Flow) bool { return field == nil })
	f := Flow{own: own, fields: fields, each: each, all: own, size: 1}
	for _, part := range append(slices.Collect(maps.Values(fields)), each) {
		if part != nil {
			f.all |= part.all
			f.size += part.size
		}
	}
	switch {
	case f.all == 0:
		return nil
	case f.all == own || f.size > maxFlowSize:
		return &Flow{own: f.all, all: f.all, size: 1}
	}
	return &f
}

// FlowOf returns the Flow of a value that comes from origin as a whole.
func FlowOf(origin Origin) *Flow { return newFlow(origin, nil, nil) }

// InField returns the Flow of an object that holds f under name.
func (f *Flow) InField(name string) *Flow { return newFlow(0, map[string]*Flow{name: f}, nil) }

// InEach returns the Flow of a list or map of values like f.
func (f *Flow) InEach() *Flow { return newFlow(0, nil, f) }

// Join returns the Flow of a value that may be either.
func (f *Flow) Join(other *Flow) *Flow {
	switch {
	case f == nil || f == other:
		return other
	case other == nil:
		return f
	}
	fields := map[string]*Flow{}
	maps.Copy(fields, f.fields)
	for name, field := range other.fields {
		fields[name] = fields[name].Join(field)
	}
	return newFlow(f.own|other.own, fields, f.each.Join(other.each))
}

// Has reports whether any part of the value may come from origin.
func (f *Flow) Has(origin Origin) bool { return f.anywhere()&origin != 0 }

// Only forgets all other origins.
func (f *Flow) Only(origin Origin) *Flow {
	if !f.Has(origin) {
		return nil
	}
	fields := make(map[string]*Flow, len(f.fields))
	for name, field := range f.fields {
		fields[name] = field.Only(origin)
	}
	return newFlow(f.own&origin, fields, f.each.Only(origin))
}

// Paths returns the outermost parts that come from origin, sorted, with * for any item or key.
func (f *Flow) Paths(origin Origin) [][]string {
	if !f.Has(origin) {
		return nil
	}
	if f.own&origin != 0 {
		return [][]string{nil}
	}
	var paths [][]string
	add := func(name string, part *Flow) {
		for _, path := range part.Paths(origin) {
			paths = append(paths, append([]string{name}, path...))
		}
	}
	add("*", f.each)
	for _, name := range slices.Sorted(maps.Keys(f.fields)) {
		add(name, f.fields[name])
	}
	return paths
}

func (f *Flow) outermost() Origin {
	if f == nil {
		return 0
	}
	return f.own
}

func (f *Flow) anywhere() Origin {
	if f == nil {
		return 0
	}
	return f.all
}

func (f *Flow) with(origin Origin) *Flow { return f.Join(FlowOf(origin)) }

func (f *Flow) field(name string) *Flow {
	if f == nil {
		return nil
	}
	return f.fields[name].Join(f.each).with(f.own)
}

// item returns the Flow of an item, or of a field whose name is not known.
func (f *Flow) item() *Flow {
	if f == nil {
		return nil
	}
	item := f.each
	for _, name := range slices.Sorted(maps.Keys(f.fields)) {
		item = item.Join(f.fields[name])
	}
	return item.with(f.own)
}
