// The counters that a server and a tube both have.

import { count } from '../ui/widgets.js';

/** @param {Counters} of */
export const finished = (of) => of.deletes - of.flushed;

/** @param {Counters & Partial<Reports>} of */
export const failures = ({ failed = 0, retried = 0 }) => failed + retried;

/** @param {Counters & Partial<Reports>} of */
export const totals = (of) => [
  ['Puts', count(of.puts)],
  ['Finished', count(finished(of))],
  ['Flushed', count(of.flushed)],
  failures(of) > 0 && ['Failed attempts', count(failures(of), 'alarm')],
  ['Timeouts', count(of.timeouts)],
  ['Buries', count(of.buries)],
  ['Deduplicated', count(of.duplicates)],
  ['Dead-lettered', count(of.dead_letters)],
  of.expired > 0 && ['Expired', count(of.expired)],
];
