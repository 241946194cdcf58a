// The jobs that have failed, by class and reason.

import { heading } from '../ui/widgets.js';

export const title = () => 'Failures';

export const load = async () => null;

export const view = () => heading(title());
