package tube

const numberedPageLen = 256

// A numbered has things by the numbers of their tubes. It grows a page at a time, since whoever
// allocates a large array during a collection must first do a large share of that.
type numbered[T any] struct {
	pages []*[numberedPageLen]*T
	len   uint32 // above every number that has been set
}

// at returns nil for a number that has nothing.
func (x *numbered[T]) at(number uint32) *T {
	if number >= x.len {
		return nil
	}
	return x.pages[number/numberedPageLen][number%numberedPageLen]
}

func (x *numbered[T]) set(number uint32, item *T) {
	for int(number/numberedPageLen) >= len(x.pages) {
		x.pages = append(x.pages, new([numberedPageLen]*T))
	}
	x.pages[number/numberedPageLen][number%numberedPageLen], x.len = item, max(x.len, number+1)
}
