// The inputs of forms.

import { h } from '../dom.js';
import { route, vary } from '../route.js';

const VERBATIM = { autocomplete: 'off', autocapitalize: 'off', spellcheck: false };

/** @type {(label: string, name: string, props: Props, tag?: string) => Content} */
export const field = (label, name, props, tag = 'input') => h('label', label, h(tag, { name, ...VERBATIM, ...props }));

/** @type {(label: string, name: string, value?: string) => Content} */
export const tubeField = (label, name, value = '') => field(label, name, { defaultValue: value, required: true, maxlength: 200, autofocus: !value });

/** @type {(label: string, name: string, value: number, min: number) => Content} */
export const numberField = (label, name, value, min) =>
  field(label, name, { type: 'number', required: true, defaultValue: value, min, max: 2 ** 32 - 1 });

/** @type {(label: string, name: string, options: [value: number, text: string][]) => Content} */
export const choice = (label, name, options) =>
  h('label', label, h('select', { name }, options.map(([value, text]) => h('option', { value }, text))));

/** @type {(label: string, props: Props) => Content} */
export const searchBox = (label, props) => h('input', { type: 'search', placeholder: label, 'aria-label': label, ...VERBATIM, ...props });

/**
 * Filters a list at each keystroke. Its text is the address's, since what was loaded may be behind.
 * @param {string} label
 */
export const filterBox = (label) => searchBox(label, {
  id: 'filter', class: 'end', value: route().params.filter ?? '',
  onInput: (/** @type {{ currentTarget: HTMLInputElement }} */ { currentTarget }) => vary({ filter: currentTarget.value, offset: null }),
});
