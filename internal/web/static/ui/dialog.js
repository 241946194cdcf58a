// The two ways to run a change: at once, or from a modal dialog.

import { forgetPointer } from '../aim.js';
import { h, part, render } from '../dom.js';
import { number, sentence } from '../format.js';
import { refresh } from '../route.js';
import { toast } from './toast.js';
import { button } from './widgets.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Content} [text]
 * @property {Content} [fields]
 * @property {string} [verb] Without one, the dialog only informs.
 * @property {boolean} [destroys]
 * @property {(values: Record<string, string>, isWanted: () => boolean) => Promise<Content>} [run] Without it, the verb must wait.
 * @property {{ done: number, of: number } | null} [progress] A run that tells it must stop once it is not wanted.
 * @property {unknown} [error]
 */

const dialog = /** @type {HTMLDialogElement} */ (part('dialog'));
let latest = 0; // keeps a slow answer from a later dialog

export const isAsking = () => dialog.open;

export function closeDialog() {
  if (dialog.open) forgetPointer();
  dialog.close();
}

/**
 * Runs a change that needs no asking. The change yields its message.
 * @param {() => Promise<Content>} change
 */
export async function perform(change) {
  await change().then(toast, (error) => toast(sentence(error), 'bad'));
  refresh();
}

/**
 * Shows a form, and gives its values to run. If that fails, the form stays as it was typed.
 * @param {Question} question
 * @returns {(changes: Partial<Question>) => void} changes the question
 */
export function ask(question) {
  const id = ++latest;
  const isShown = () => dialog.open && id === latest;
  let busy = false;

  function draw() {
    const { title, text, fields, verb, destroys, run, progress, error } = question;
    render(h('form', { key: id, onSubmit },
      h('h2', { id: 'dialog-title' }, title),
      text && h('p', text),
      fields,
      h('div.actions',
        // Enter must not destroy by reflex.
        button(verb && (!busy || progress) ? 'Cancel' : 'Close', closeDialog, { key: 'close', autofocus: destroys }),
        verb && h('button', { class: destroys ? 'primary bad' : 'primary', 'aria-disabled': busy || !run }, verb)),
      progress && h('label', `${number(progress.done)} of ${number(progress.of)} done`, h('progress', { value: progress.done, max: progress.of })),
      Boolean(error) && h('p.error', { role: 'alert' }, sentence(error))), dialog);
  }

  /** @param {Partial<Question>} changes */
  function update(changes) {
    question = { ...question, ...changes };
    if (isShown()) draw();
  }

  /** @param {SubmitEvent & { currentTarget: HTMLFormElement }} event */
  async function onSubmit(event) {
    event.preventDefault();
    const { run } = question;
    if (busy || !run) return;
    // FormData would turn each line break into CRLF.
    const inputs = /** @type {HTMLInputElement[]} */ ([...event.currentTarget.elements]);
    const values = Object.fromEntries(inputs.map((input) => [input.name, input.value]));
    busy = true;
    update({ error: null });
    try {
      toast(await run(values, isShown));
      if (isShown()) closeDialog();
    } catch (error) {
      busy = false;
      update({ error, progress: null });
      if (!isShown()) toast(sentence(error), 'bad');
    }
    refresh();
  }

  draw();
  dialog.showModal();
  return update;
}
