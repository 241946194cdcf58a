// Numbers and times as people read them.

export const number = new Intl.NumberFormat('en').format;
export const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;

/** @param {number} n */
export const rate = (n) => number(n < 1 ? n : n < 100 ? Math.round(n * 10) / 10 : Math.round(n));

/**
 * Fits a phone's tile.
 * @param {number} n
 */
export const brief = (n) => (n < 10_000 ? rate(n) : compact(n));

/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * What the pages call the API's parameters, where that is more than the name with a capital.
 * @type {Record<string, string>}
 */
const FIELDS = {
  grep: 'Text in the body', where: 'name=value', origin: 'From the tube', older_than: 'Older than', to: 'To the tube', ttr: 'TTR',
  seconds: 'Time', word: 'Search', name: 'Group', cursor: 'Page', offset: 'Page', after: 'Page', limit: 'Rows on a page', id: 'Job',
};

/**
 * The server begins a complaint about a parameter with its name and a colon.
 * @param {string} message
 */
function inOwnWords(message) {
  const [, name, fault] = message.match(/^([a-z_]+): (.*)$/s) ?? [];
  if (!name) return message.replace(/, or else force=true$/, '');
  const field = `“${Object.hasOwn(FIELDS, name) ? FIELDS[name] : capital(name)}”`;
  if (name === 'cursor') return 'the list has no such page';
  if (fault.startsWith('missing from') || fault === 'must not be empty') return `${field} must not be empty`;
  return fault.startsWith('want ') ? `${field} needs ${fault.slice('want '.length)}` : `${field}: ${fault}`;
}

/** @param {unknown} error */
export const sentence = (error) => `${capital(inOwnWords(error instanceof Error ? error.message : String(error)))}.`;

/**
 * Gives the largest unit, and the next if that is not zero.
 * @param {number} seconds
 */
export function duration(seconds) {
  const parts = Object.entries({ d: seconds / 86400, h: (seconds / 3600) % 24, m: (seconds / 60) % 60, s: seconds % 60 });
  const first = parts.findIndex(([, n]) => n >= 1);
  if (first < 0) return '0s';
  return parts.slice(first, first + 2).filter(([, n]) => n >= 1).map(([unit, n]) => Math.floor(n) + unit).join(' ');
}

/**
 * Is duration for seconds with a fraction.
 * @param {number} seconds
 */
export const exactly = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)}ms` : seconds < 60 ? `${rate(seconds)}s` : duration(seconds));

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return `${number(Math.round((n / 1024 ** power) * 10) / 10)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @typedef {number | string} Time milliseconds since 1970, or RFC 3339 */

/** @param {Time} time */
export const clock = (time) => new Date(time).toLocaleTimeString([], { hourCycle: 'h23', timeStyle: 'medium' });

/** @param {Time} time */
export const date = (time) => new Date(time).toLocaleString([], { hourCycle: 'h23', dateStyle: 'medium', timeStyle: 'medium' });

/**
 * Leaves out the day if it is today.
 * @param {Time} time
 */
export const moment = (time) => (new Date(time).toDateString() === new Date().toDateString() ? clock(time) : date(time));
