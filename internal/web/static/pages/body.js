// A job's body, and the object that a framework has wrapped in it.

import { h } from '../dom.js';
import { bytes } from '../format.js';
import { prettyJSON } from '../ui/json.js';
import { legible } from '../ui/text.js';
import { card, empty, notice } from '../ui/widgets.js';

/** @type {Record<string, string>} */
const OBJECTS = { Laravel: 'Command', Symfony: 'Message' };

/**
 * Describes a body once, since a large one has many thousands of parts.
 * @param {Preview} preview
 */
export function readable(preview) {
  const { format, text, decoded } = preview;
  return {
    ...preview,
    content: h('pre', { class: format }, format === 'json' ? prettyJSON(text, true) : legible(text, '\n\r\t')),
    object: decoded && h('pre', prettyJSON(decoded, false)),
  };
}

/** @type {(body: ReturnType<typeof readable>, download: string | false) => Content} */
export function bodyCards(body, download) {
  const size = body.shown < body.size ? `the first ${bytes(body.shown)} of ${bytes(body.size)}` : bytes(body.size);
  return [
    body.encrypted && notice('plain', 'Encrypted', 'Laravel has encrypted this job’s command, which only the application’s key can open.'),
    body.undecoded && notice('warn', 'Not decoded', `Only the body can be shown: ${body.undecoded}.`),
    body.object && card(OBJECTS[body.framework ?? ''] ?? 'Object', h('span.muted', body.decoded_cut ? 'decoded, only the start' : 'decoded'), body.object),
    card('Body', [
      h('span.muted', `${body.format === 'json' ? 'JSON' : body.format}, ${size}`),
      h('div.actions', download && h('a.button', { href: download }, 'Download')),
    ], body.size ? body.content : empty('Empty', 'This job has no body.')),
  ];
}
