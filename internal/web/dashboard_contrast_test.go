package web

// faint lists the texts whose contrast is under 4.5:1 in either theme, by the formula of WCAG 2.
// A canvas blends the colours, in whatever notation the browser gives them.
const faint = `(() => {
	const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }), known = new Map();
	const luminance = (layers) => {
		const key = JSON.stringify(layers);
		if (!known.has(key)) {
			for (const [colour, alpha] of layers) {
				Object.assign(canvas, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
			}
			const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(n => n / 255).map(n => n <= 0.04045 ? n / 12.92 : ((n + 0.055) / 1.055) ** 2.4);
			known.set(key, 0.2126 * r + 0.7152 * g + 0.0722 * b);
		}
		return known.get(key);
	};
	const behind = (e) => {
		if (e === document.documentElement) return { layers: [], alpha: 1 };
		const style = getComputedStyle(e), outer = behind(e.parentElement), alpha = outer.alpha * style.opacity;
		return { layers: [...outer.layers, [style.backgroundColor, alpha]], alpha };
	};
	const hasText = (e) => e.matches('input:not([type=checkbox]), select, textarea') || [...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim());
	const texts = [...document.body.querySelectorAll('*')].filter(e => hasText(e) && e.checkVisibility());
	const { dataset } = document.documentElement, chosen = dataset.theme ?? 'auto', found = new Set();
	for (dataset.theme of ['light', 'dark']) {
		for (const e of texts) {
			const { layers, alpha } = behind(e), { color } = getComputedStyle(e, e.matches(':placeholder-shown') ? '::placeholder' : null);
			const pair = [luminance(layers) + 0.05, luminance([...layers, [color, alpha]]) + 0.05];
			const ratio = Math.max(...pair) / Math.min(...pair);
			if (ratio < 4.5) found.add(dataset.theme + ' ' + e.localName + '.' + e.classList + ' ' + ratio.toFixed(2));
		}
	}
	dataset.theme = chosen;
	return [...found];
})()`

func (b *tab) checkContrast(page string) {
	b.t.Helper()
	if texts := evaluate[[]string](b, faint); len(texts) > 0 {
		b.t.Errorf("on %q, these texts are too faint: %q", page, texts)
	}
}

// checkContrastOfSections follows each link of the navigation, so that no new page is left out.
func (b *tab) checkContrastOfSections() {
	b.t.Helper()
	for _, address := range evaluate[[]string](b, "[...document.querySelectorAll('.bar nav a')].map(a => a.hash)") {
		b.do("location.hash = " + quote(address))
		b.await("document.querySelector('.bar nav [aria-current]')?.hash === location.hash && !document.querySelector('.loading')")
		b.checkContrast(address)
	}
}
