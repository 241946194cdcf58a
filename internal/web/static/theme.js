// The choice between light and dark.

import { redraw } from './route.js';
import { button } from './ui/widgets.js';

const THEMES = ['auto', 'light', 'dark'];
const KEY = 'beanpole-theme';
const { dataset } = document.documentElement;

/**
 * A browser may deny all use of its storage. The choice then lasts as long as the page.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function nextTheme() {
  const theme = THEMES[(THEMES.indexOf(dataset.theme ?? '') + 1) % THEMES.length];
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
  redraw();
}

dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? THEMES[0];

export const themeButton = () => button(`Theme: ${dataset.theme}`, nextTheme, { key: 'theme' });
