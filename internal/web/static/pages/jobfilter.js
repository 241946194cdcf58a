// The conditions that narrow a list of jobs, and the form for them.

import { query } from '../api.js';
import { Component, component, h } from '../dom.js';
import { vary } from '../route.js';
import { searchBox } from '../ui/fields.js';
import { button } from '../ui/widgets.js';

/** @type {Record<string, { label: string, phrase: (value: string) => string }>} */
const CONDITIONS = {
  grep: { label: 'Text in the body', phrase: (text) => `with “${text}” in its body` },
  class: { label: 'Class', phrase: (name) => `of the class ${name}` },
  group: { label: 'Group', phrase: (name) => `in the group ${name}` },
  origin: { label: 'From the tube', phrase: (name) => (name === '*' ? 'from another tube' : `from ${name}`) },
  older_than: { label: 'Older than (2h)', phrase: (time) => `older than ${time}` },
};

/**
 * Returns the conditions among some parameters, without spaces round them.
 * @type {(params: Params) => Params}
 */
export const filterOf = (params) =>
  Object.fromEntries(Object.keys(CONDITIONS).map((key) => [key, params[key]?.trim()]).filter(([, value]) => value));

/** @param {Params} filter */
export const describeFilter = (filter) => Object.entries(filter).map(([key, value = '']) => CONDITIONS[key].phrase(value)).join(', ');

/** @param {(key: string) => string | null} valueOf */
const apply = (valueOf) => vary({ ...Object.fromEntries(Object.keys(CONDITIONS).map((key) => [key, valueOf(key)])), after: null });

/** @typedef {{ filter: Params }} FormProps */

/**
 * A search reads every body, so it waits for Enter. The boxes follow the list only when that changes.
 * @extends {Component<FormProps>}
 */
class FilterForm extends Component {
  /** @type {{ current: HTMLFormElement | null }} */
  form = { current: null };

  /** @param {FormProps} before */
  componentDidUpdate(before) {
    if (query(before.filter) !== query(this.props.filter)) this.form.current?.reset();
  }

  /** @param {SubmitEvent & { currentTarget: HTMLFormElement }} event */
  onSubmit(event) {
    event.preventDefault();
    const values = new FormData(event.currentTarget);
    apply((key) => String(values.get(key)).trim());
  }

  /** @param {Event & { target: HTMLInputElement }} event */
  onInput({ target }) {
    if (!target.value && target.defaultValue) target.form?.requestSubmit(); // an empty box must not hide a condition
  }

  render() {
    const { filter } = this.props;
    return h('form.search', { role: 'search', ref: this.form, onSubmit: this.onSubmit, onInput: this.onInput },
      Object.entries(CONDITIONS).map(([name, { label }]) =>
        searchBox(label, { name, id: name === 'grep' ? 'filter' : name, defaultValue: filter[name] ?? '' })),
      h('button', 'Search'),
      button('Clear', () => apply(() => null), { disabled: !query(filter) }));
  }
}

/** @param {Params} filter */
export const filterForm = (filter) => component(FilterForm, { filter });
