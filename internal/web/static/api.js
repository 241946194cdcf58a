// The server's JSON API. Addresses are relative, so a proxy may add a prefix.

const PATIENCE = 35_000; // a little over the server's own limit

export function query(params = {}) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => (value ?? '') !== '')));
  return text && `?${text}`;
}

// The base leaves out any password in the page's address, which fetch would refuse.
export const url = (path, params) => new URL(`api/v1/${path}${query(params)}`, location.origin + location.pathname);

export async function call(method, path, params, body) {
  let response;
  try {
    response = await fetch(url(path, params), { method, body, signal: AbortSignal.timeout(PATIENCE) });
  } catch {
    throw new Error('the server cannot be reached');
  }
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: `the answer was HTTP ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = (path, params) => call('GET', path, params);
export const post = (path, params, body) => call('POST', path, params, body);

// find is get for something that may be gone, and then yields null.
export const find = (path, params) => get(path, params).catch((e) => (e.status === 404 ? null : Promise.reject(e)));

let cached = { until: 0 };

// getHistory asks less often than pages refresh, since points are ten seconds apart.
export async function getHistory(tube) {
  if (cached.tube !== tube || cached.until < performance.now()) {
    cached = { tube, points: (await get('history', { tube })).points, until: performance.now() + 5000 };
  }
  return cached.points;
}
