// The modal dialog, and the toast that tells how a change ended.

import { h, render } from './dom.js';
import { capital } from './format.js';
import { refresh } from './route.js';
import { button } from './widgets.js';

const dialog = document.querySelector('dialog');
const toasts = document.querySelector('#toast');
let fading;

function toast(message, tone) {
  render(toasts, h('p', { class: tone }, message));
  clearTimeout(fading);
  fading = setTimeout(() => render(toasts), 8000);
}

// perform runs a change that needs no asking. The change yields its message.
export async function perform(change) {
  try {
    toast(await change());
  } catch (error) {
    toast(`${capital(error.message)}.`, 'bad');
  }
  refresh();
}

// ask shows a form, and gives its values to run. If that fails, the form stays
// as it was typed. Without run, the dialog only informs.
export function ask({ title, text, fields, verb, destroys, run }) {
  const id = performance.now(); // keeps a slow answer from a later dialog

  const isShown = () => dialog.open && dialog.firstChild.dataset.id === String(id);
  const draw = ({ busy, error }) => render(dialog, h('form', { key: id, 'data-id': id, onsubmit },
    h('h2', { id: 'dialog-title' }, title),
    text && h('p', text),
    fields,
    error && h('p.error', { key: 'error', role: 'alert' }, `${capital(error.message)}.`),
    h('div.actions', { key: 'actions' },
      // Enter must not destroy by reflex.
      button(run && !busy ? 'Cancel' : 'Close', () => dialog.close(), { key: 'close', autofocus: destroys }),
      run && h('button', { class: destroys ? 'primary bad' : 'primary', disabled: busy }, verb))));

  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries([...event.target.elements].map((field) => [field.name, field.value]));
    draw({ busy: true });
    try {
      toast(await run(values));
      if (isShown()) dialog.close();
    } catch (error) {
      if (isShown()) draw({ error });
      else toast(`${capital(error.message)}.`, 'bad');
    }
    refresh();
  }

  draw({});
  dialog.showModal();
}

export const field = (label, name, props, tag = 'input') =>
  h('label', label, h(tag, { name, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...props }));

export const choice = (label, name, options) =>
  h('label', label, h('select', { name }, options.map(([value, text]) => h('option', { value }, text))));
