// Numbers and times as people read them.

const formatter = (options) => new Intl.NumberFormat('en', options).format;

export const number = formatter();
export const compact = formatter({ notation: 'compact', maximumSignificantDigits: 3 });
export const rate = (n) => number(n < 1 ? n : n < 100 ? Math.round(n * 10) / 10 : Math.round(n));
export const brief = (n) => (n < 10_000 ? rate(n) : compact(n)); // fits a phone's tile
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// duration gives the largest unit, and the next if that is not zero.
export function duration(seconds) {
  const parts = [[seconds / 86400, 'd'], [(seconds / 3600) % 24, 'h'], [(seconds / 60) % 60, 'm'], [seconds % 60, 's']];
  const first = parts.findIndex(([n]) => n >= 1);
  if (first < 0) return '0s';
  return parts.slice(first, first + 2).filter(([n]) => n >= 1).map(([n, unit]) => Math.floor(n) + unit).join(' ');
}

export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return `${number(Math.round((n / 1024 ** power) * 10) / 10)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export const clock = (unix) => new Date(unix * 1000).toLocaleTimeString([], { hourCycle: 'h23', timeStyle: 'medium' });
export const date = (text) => new Date(text).toLocaleString([], { hourCycle: 'h23', dateStyle: 'medium', timeStyle: 'medium' });
