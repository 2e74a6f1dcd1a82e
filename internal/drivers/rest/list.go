package rest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/render"
)

const (
	// maxPages ends a list that never does. The time limit of a reconcile usually comes first.
	maxPages = 10_000
	maxScans = 4
)

var (
	linkValue    = regexp.MustCompile(`<([^>]*)>([^<]*)`)
	linkRelation = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]+))`)
)

// noListError says that the list itself is absent, as when its parent is gone.
type noListError struct{ error }

type visitor func(item *render.Reply) (enough bool, err error)

// scanSurely is for when a missed item would be lost. One slips between two pages when an earlier one is deleted, so
// a list of several is read until it has not shrunk.
func (p *pass) scanSurely(ctx context.Context, first string, visit visitor) error {
	before := math.MaxInt
	for range maxScans {
		count, calls, done := 0, p.calls, false
		err := p.scan(ctx, first, func(item *render.Reply) (enough bool, err error) {
			count++
			done, err = visit(item)
			return done, err
		})
		if err != nil || done || count >= before || p.calls == calls+1 {
			return err
		}
		before = count
	}
	return fmt.Errorf("GET %s: the list keeps shrinking while it is read", first)
}

// scan hands each item of a list to visit, until that has seen enough.
func (p *pass) scan(ctx context.Context, first string, visit visitor) error {
	parameter := p.http.Source.Find.PageParameter
	asked, seen := sets.Set[string]{}, sets.Set[[sha256.Size]byte]{}
	target := first
	for number := 1; number <= maxPages; number++ {
		if parameter != "" {
			target = pageURL(first, parameter, number)
		}
		asked.Insert(target)
		page, err := p.get(ctx, target)
		if err != nil {
			return err
		}
		if !page.succeeded() {
			switch absent, err := page.absent(ctx); {
			case err != nil:
				return err
			case absent && number == 1:
				return noListError{page.err()}
			case absent && parameter != "":
				return nil
			}
		}
		items, err := p.items(ctx, page)
		if err != nil {
			return err
		}
		if parameter != "" {
			content := sha256.Sum256([]byte(canonical(items)))
			if len(items) == 0 || seen.Has(content) {
				return nil
			}
			seen.Insert(content)
		}
		for _, value := range items {
			item := page.Holding(value)
			absent, err := p.holds(ctx, p.http.AbsentWhen, item)
			if err != nil {
				return err
			}
			if absent {
				continue
			}
			if enough, err := visit(item); enough || err != nil {
				return err
			}
		}
		if parameter == "" {
			if target, err = p.nextPage(ctx, page); err != nil || target == "" || asked.Has(target) {
				return err
			}
		}
	}
	return fmt.Errorf("GET %s: the list has more than the limit of %d pages; narrow find.path", first, maxPages)
}

// pageURL takes a value that the parameter already has for that of page 1.
func pageURL(target, name string, number int) string {
	path, query, _ := strings.Cut(target, "?")
	values, _ := url.ParseQuery(query)
	if first, err := strconv.Atoi(values.Get(name)); err == nil {
		number += first - 1
	}
	prefix := url.QueryEscape(name) + "="
	terms := slices.DeleteFunc(strings.Split(query, "&"), func(term string) bool { return term == "" || strings.HasPrefix(term, prefix) })
	return path + "?" + strings.Join(append(terms, prefix+strconv.Itoa(number)), "&")
}

func (p *pass) items(ctx context.Context, page *reply) ([]any, error) {
	if err := page.err(); err != nil {
		return nil, err
	}
	list, advice := page.Body, "say where its items are with find.items"
	if template := p.http.Find.Items; template != nil {
		var err error
		if list, err = p.api.Value(ctx, template, &page.Reply); err != nil {
			return nil, fmt.Errorf("%s: %w", page.call, err)
		}
		advice = "mend find.items"
	}
	items, isList := list.([]any)
	if !isList && list != nil {
		return nil, fmt.Errorf("%s: %s gives %s and no list; %s", page.call, statusText(page.StatusCode), expr.KindOf(list), advice)
	}
	return items, nil
}

// nextPage is empty after the last.
func (p *pass) nextPage(ctx context.Context, page *reply) (string, error) {
	if next := p.http.Find.Next; next != nil {
		target, err := p.api.URL(ctx, next, &page.Reply)
		if render.Lacks(err) {
			return "", nil
		}
		return target, err
	}
	link := nextLink(page.Header.Values("Link"))
	if link == "" {
		return "", nil
	}
	target, err := render.Link(p.http.BaseURL, page.URL, link)
	if err != nil {
		return "", fmt.Errorf("%s: for the next page, %w; use find.pageParameter or find.next", page.call, err)
	}
	return target, nil
}

func nextLink(headers []string) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		relation := linkRelation.FindStringSubmatch(link[2])
		if relation != nil && slices.Contains(strings.Fields(strings.ToLower(relation[1]+relation[2])), "next") {
			return link[1]
		}
	}
	return ""
}
