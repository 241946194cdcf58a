// What an address shows that names no page.

import { h } from '../dom.js';
import { empty, homeLink } from '../ui/widgets.js';

export const title = () => 'Not found';

export const load = async () => null;

export const view = () => h('section.card', empty('There is no such page', 'Its address may be mistyped.', homeLink()));
