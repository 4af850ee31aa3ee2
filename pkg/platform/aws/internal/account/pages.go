package account

import "context"

// Paginator is any of the SDK's paginators.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// All follows every page, and returns the items that pick takes from each.
func All[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], pick func(Page) []Item) ([]Item, error) {
	var items []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, pick(page)...)
	}
	return items, nil
}
