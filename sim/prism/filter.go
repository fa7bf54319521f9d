package prism

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxFilterDepth = 32

// fields holds the values of an object's fields by path. A field of a list's items has one value an item.
type fields map[string][]string

type filter func(fields) bool

// filterToken matches a literal, which may have an enum's type before it, a path, or any other character.
var filterToken = regexp.MustCompile(`[\w.]*'(?:[^']|'')*'|[\w/]+|\S`)

// parseFilter reads the part of OData that providers use: eq, and, or,
// parentheses, and list/any(a:a/field eq 'value').
func parseFilter(text string, known fields) (filter, error) {
	p := &filterParser{tokens: filterToken.FindAllString(text, -1), known: known}
	if len(p.tokens) == 0 {
		return func(fields) bool { return true }, nil
	}
	f, err := p.or()
	if err == nil && len(p.tokens) > 0 {
		return nil, fmt.Errorf("unexpected %q", p.tokens[0])
	}
	return f, err
}

type filterParser struct {
	tokens []string
	known  fields
	depth  int
}

func (p *filterParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *filterParser) accept(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() != ""
}

func (p *filterParser) or() (filter, error) {
	terms, err := p.series("or", p.and)
	return func(f fields) bool { return slices.ContainsFunc(terms, func(t filter) bool { return t(f) }) }, err
}

func (p *filterParser) and() (filter, error) {
	terms, err := p.series("and", p.term)
	return func(f fields) bool { return !slices.ContainsFunc(terms, func(t filter) bool { return !t(f) }) }, err
}

func (p *filterParser) series(operator string, operand func() (filter, error)) ([]filter, error) {
	var terms []filter
	for len(terms) == 0 || p.accept(operator) {
		term, err := operand()
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}

func (p *filterParser) term() (filter, error) {
	token := p.next()
	if token == "(" {
		if p.depth++; p.depth > maxFilterDepth {
			return nil, errors.New("it is nested too deeply")
		}
		defer func() { p.depth-- }()
		return p.closed(p.or())
	}
	list, isAny := strings.CutSuffix(token, "/any")
	if !isAny {
		return p.equals(token)
	}
	if !p.accept("(") {
		return nil, errors.New("any needs parentheses")
	}
	variable := p.next()
	if !p.accept(":") {
		return nil, errors.New("any needs a variable and a colon")
	}
	return p.closed(p.equals(list + strings.TrimPrefix(p.next(), variable)))
}

func (p *filterParser) closed(f filter, err error) (filter, error) {
	if err == nil && !p.accept(")") {
		return nil, errors.New("a parenthesis is not closed")
	}
	return f, err
}

func (p *filterParser) equals(path string) (filter, error) {
	if _, ok := p.known[path]; !ok {
		return nil, fmt.Errorf("%q is not a field that it can test", path)
	}
	if !p.accept("eq") {
		return nil, errors.New("its only comparison is eq")
	}
	_, quoted, _ := strings.Cut(p.next(), "'")
	quoted, ok := strings.CutSuffix(quoted, "'")
	if !ok {
		return nil, errors.New("eq needs a quoted value")
	}
	want := strings.ReplaceAll(quoted, "''", "'")
	return func(f fields) bool { return slices.Contains(f[path], want) }, nil
}
