// How soon a costly question is asked again.

import { INTERVAL } from './timing.js';

export const LONGEST_REST = 5 * INTERVAL;

/**
 * Returns the time from one question to the next: some multiple of what the answers take.
 * One slow answer tells of a stall and not of a cost, so the quicker of the last two counts.
 * @type {(multiple: number, took: number, tookBefore: number) => number}
 */
export const restFor = (multiple, took, tookBefore) => Math.min(multiple * Math.min(took, tookBefore), LONGEST_REST);
