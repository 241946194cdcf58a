// The nodes of a cluster.

import { heading } from '../ui/widgets.js';

export const title = () => 'Nodes';

export const load = async () => null;

export const view = () => heading(title());
