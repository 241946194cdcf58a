// The jobs that match what was typed into the search box.

import { heading } from '../ui/widgets.js';

export const title = () => 'Search';

export const load = async () => null;

export const view = () => heading(title());
