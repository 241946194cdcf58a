// Pages describe elements with h, and Preact makes the document match. A string
// only ever becomes a text node or an attribute's value, never markup.

import { createElement } from './preact/preact.mjs';

export { Component, createElement as component, render } from './preact/preact.mjs';

/**
 * Describes an element, whose tag may carry classes: 'td.number'. Its props are optional.
 * @param {string} tag
 * @param {(Props | Content)[]} rest
 */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split('.');
  const props = rest[0]?.constructor === Object ? /** @type {Props} */ (rest.shift()) : {};
  return createElement(name, { ...props, class: [...classes, props.class].filter(Boolean).join(' ') || null }, ...rest);
}

/** @param {string} selector */
export const one = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector));

/**
 * Returns an element that index.html has.
 * @param {string} selector
 */
export const part = (selector) => /** @type {HTMLElement} */ (one(selector));
