// The server's JSON API. Addresses are relative, so a proxy may add a prefix.

import { restFor } from './pace.js';

const LONGEST_CALL = 35_000; // a little over the server's own limit

/** The status of a call that is meant for another node, or whose count is forgotten. */
export const MISDIRECTED = 421;
const MOST_TRIES = 30; // for a load balancer to come to that node

/** The failure of a call. Its status is zero unless the server itself has answered. */
export class CallError extends Error {
  /** @param {string} message */
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** @type {(error: unknown, ...statuses: number[]) => boolean} */
export const hasStatus = (error, ...statuses) => error instanceof CallError && statuses.includes(error.status);

/** @param {Query} params */
export function query(params = {}) {
  const given = Object.entries(params).filter(([, value]) => (value ?? '') !== '');
  const text = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
  return text && `?${text}`;
}

/**
 * The base leaves out any password in the page's address, which fetch would refuse.
 * @type {(path: string, params?: Query) => URL}
 */
export const url = (path, params) => new URL(`api/v1/${path}${query(params)}`, location.origin + location.pathname);

/**
 * @template T
 * @param {URL} address
 * @param {RequestInit} options
 * @returns {Promise<T>}
 */
async function call(address, { signal, ...options }, tries = 1) {
  const timeout = AbortSignal.timeout(LONGEST_CALL);
  const end = signal ? AbortSignal.any([signal, timeout]) : timeout;
  const response = await fetch(address, { ...options, signal: end }).catch(() => {
    throw new CallError(end.aborted ? 'the server does not answer' : 'the server cannot be reached');
  });
  const answer = await response.json().catch(() => null);
  if (response.status === MISDIRECTED && tries < MOST_TRIES) return call(address, { ...options, signal: end }, tries + 1);
  if (response.status === 401) throw new CallError('the sign-in was refused (HTTP 401); reload the page to sign in again', 401);
  if (response.ok && answer) return answer;
  if (response.ok && end.aborted) throw new CallError('the server does not answer');
  // A proxy's error, or its page for signing in, has no such key.
  if (typeof answer?.error === 'string') throw new CallError(answer.error, response.status);
  throw new CallError(`something other than the server has answered (HTTP ${response.status})`);
}

/** @type {Map<string, { answer: unknown, began: number, took: number, rest: number }>} */
const kept = new Map();
const FORGET_AFTER = 2 * LONGEST_CALL;

/** Makes the next calls ask the server, whatever they cost. */
export const forgetAnswers = () => kept.clear();

/**
 * Returns the ways to read, which all end with the signal.
 * @param {AbortSignal} [signal]
 */
export function reader(signal) {
  /** @type {<Path extends keyof Answers>(path: Path, params?: Query) => Promise<Answers[Path]>} */
  const get = (path, params) => call(url(path, params), { signal });

  /**
   * Is get for something that may be gone, or that a cluster's level does not have yet.
   * @type {<Path extends keyof Answers>(path: Path, params?: Query) => Promise<Answers[Path] | null>}
   */
  const find = (path, params) => get(path, params).catch((error) => (hasStatus(error, 404, 409) ? null : Promise.reject(error)));

  /**
   * Is find for a side note that may be costly. It keeps a slow answer for some seconds,
   * and any for the given milliseconds.
   * @template {keyof Answers} Path
   * @param {Path} path
   * @param {Query} params
   */
  async function seldom(path, params, atLeast = 0) {
    const [key, began] = [path + query(params), Date.now()];
    for (const [other, entry] of kept) if (entry.began > began || entry.began < began - FORGET_AFTER) kept.delete(other);
    const last = kept.get(key);
    if (last && began < last.began + last.rest) return /** @type {Answers[Path] | null} */ (last.answer);
    const answer = await find(path, params);
    const took = Date.now() - began;
    kept.set(key, { answer, began, took, rest: Math.max(atLeast, restFor(10, took, last?.took ?? 0)) });
    return answer;
  }

  /**
   * Samples are ten seconds apart.
   * @type {(period: string, tube?: string) => Promise<Chart>}
   */
  const chart = async (period, tube) => await seldom('history', { tube, period }, 5000) ?? { period, step: 0, from: 0, to: 0, points: [] };

  return { get, find, seldom, chart };
}

/**
 * Makes a change. Without the server's own answer, nobody knows whether that was done.
 * @template [T={ count: number }]
 * @param {string} path
 * @param {Query} [params]
 * @param {RequestInit} [options]
 * @returns {Promise<T>}
 */
export async function change(path, params, options) {
  try {
    return await call(url(path, params), { method: 'POST', ...options });
  } catch (error) {
    if (!(error instanceof CallError) || error.status) throw error;
    throw new CallError(`${error.message}, so the change may or may not have been made`);
  } finally {
    forgetAnswers();
  }
}
