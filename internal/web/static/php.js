// phpObject returns, as JSON, the object that a payload holds in PHP's serialized
// form: Laravel's command, or Symfony's envelope. It returns null for any other
// payload, such as an encrypted one.
export function phpObject(payload) {
  try {
    const { data, body } = JSON.parse(payload);
    const bytes = data?.command ? utf8(data.command) : envelope(body);
    return 'OC'.includes(String.fromCharCode(bytes[0])) ? toJSON(bytes) : null;
  } catch {
    return null;
  }
}

const utf8 = (text) => new TextEncoder().encode(text);

// envelope undoes Symfony's addslashes, and the base64 that it turns to for other bytes than UTF-8.
function envelope(body) {
  const strip = (text) => text.replace(/\\(.)/gs, (_, char) => (char === '0' ? '\0' : char));
  return body.startsWith('O:') ? utf8(strip(body)) : Uint8Array.from(strip(atob(body)), (char) => char.charCodeAt(0));
}

// toJSON works on bytes, since that is what PHP's lengths count.
function toJSON(bytes) {
  const decoder = new TextDecoder();
  let at = 0;

  function take(length, skipped) {
    if (!(length >= 0 && at + length <= bytes.length)) throw new SyntaxError('not serialized PHP');
    const text = decoder.decode(bytes.subarray(at, at + length));
    at += length + skipped;
    return text;
  }
  const until = (end) => take(bytes.indexOf(end.charCodeAt(0), at) - at, end.length);
  const string = () => take(Number(until(':"')), 2);

  function members() {
    const pairs = [];
    for (let left = Number(until(':{')); left > 0; left--) pairs.push([value(), value()]);
    at++;
    return pairs;
  }
  // The name of a private or protected property begins with its scope, between NULs.
  const object = (pairs) => `{${pairs.map(([key, v]) => `${key.replace(/^"\\u0000.*\\u0000/, '"')}:${v}`)}}`;

  // custom reads what a class has serialized by itself, which is often one PHP value.
  function custom() {
    const length = Number(until(':{'));
    const data = bytes.subarray(at, at + length);
    const text = take(length, 1);
    try {
      return toJSON(data);
    } catch {
      return JSON.stringify(text);
    }
  }

  function value() {
    switch (take(1, 1)) {
      case 'N': return 'null';
      case 'b': return String(until(';') === '1');
      case 'i': case 'd': return until(';');
      case 's': case 'E': return JSON.stringify(string());
      case 'r': case 'R': return JSON.stringify(`(the same as value ${until(';')})`);
      case 'O': return object([['"(class)"', JSON.stringify(string())], ...members()]);
      case 'C': return object([['"(class)"', JSON.stringify(string())], ['"(data)"', custom()]]);
      case 'a': {
        const pairs = members();
        if (pairs.every(([key], i) => key === String(i))) return `[${pairs.map(([, v]) => v)}]`;
        return object(pairs.map(([key, v]) => [key.startsWith('"') ? key : `"${key}"`, v]));
      }
      default: throw new SyntaxError('not serialized PHP');
    }
  }
  const json = value();
  if (decoder.decode(bytes.subarray(at)).trim()) throw new SyntaxError('not one PHP value');
  return json;
}
