// The conditions that narrow a list of jobs, and the form for them.

import { query } from '../api.js';
import { Component, component, h } from '../dom.js';
import { capital } from '../format.js';
import { vary } from '../route.js';
import { searchBox } from '../ui/fields.js';
import { button } from '../ui/widgets.js';

/** @type {Record<string, { label: string, phrase: (value: string) => string, only?: string }>} */
const CONDITIONS = {
  grep: { label: 'Text in the body', phrase: (text) => `with “${text}” in its body` },
  where: { label: 'name=value', phrase: (pair) => `with the value ${pair}` },
  class: { label: 'Class', phrase: (name) => `of the class ${name}` },
  group: { label: 'Group', phrase: (name) => `in the group ${name}` },
  origin: { label: 'From the tube', phrase: (name) => (name === '*' ? 'from another tube' : `from ${name}`) },
  older_than: { label: 'Older than (2h)', phrase: (time) => `older than ${time}` },
  outcome: { label: 'Outcome', phrase: (outcome) => `with the outcome ${outcome}`, only: 'finished' },
};

const OUTCOMES = ['succeeded', 'failed', 'retried', 'deleted'];

/** @param {string | undefined} state */
const keysIn = (state) => Object.keys(CONDITIONS).filter((key) => [undefined, state].includes(CONDITIONS[key].only));

/**
 * Returns the conditions among some parameters that suit a state, without spaces round them.
 * @type {(state: string | undefined, params: Params) => Params}
 */
export const filterIn = (state, params) => Object.fromEntries(keysIn(state).map((key) => [key, params[key]?.trim()]).filter(([, value]) => value));

/**
 * Returns those that suit every state.
 * @param {Params} params
 */
export const filterOf = (params) => filterIn(undefined, params);

/** @param {Params} filter */
export const describeFilter = (filter) => Object.entries(filter).map(([key, value = '']) => CONDITIONS[key].phrase(value)).join(', ');

/** @param {(key: string) => string | null} valueOf */
const apply = (valueOf) => vary({ ...Object.fromEntries(Object.keys(CONDITIONS).map((key) => [key, valueOf(key)])), after: null });

/** @typedef {{ filter: Params, state: string }} FormProps */

/**
 * A search reads every body, so it waits for Enter. Until then, a box that differs from the list's filter says so.
 * @extends {Component<FormProps>}
 */
class FilterForm extends Component {
  /** @type {Params} */
  typed = {};

  /** @param {FormProps} next */
  componentWillReceiveProps(next) {
    if (query(next.filter) !== query(this.props.filter)) this.typed = {};
  }

  /** @param {string} key */
  textOf = (key) => this.typed[key] ?? this.props.filter[key] ?? '';

  /** @param {SubmitEvent} event */
  onSubmit = (event) => {
    event.preventDefault();
    apply((key) => this.textOf(key).trim());
  };

  /** @param {Event & { currentTarget: HTMLInputElement }} event */
  onInput = ({ currentTarget: { name, value, form } }) => {
    this.typed[name] = value;
    // An empty box must not hide a condition.
    if (name === 'outcome' || (!value && this.props.filter[name])) form?.requestSubmit();
    this.forceUpdate();
  };

  clear = () => {
    this.typed = {};
    apply(() => null);
    this.forceUpdate();
  };

  render() {
    const { filter, state } = this.props;
    const pending = keysIn(state).filter((key) => this.textOf(key).trim() !== (filter[key] ?? ''));
    /** @param {string} name */
    const control = (name) => {
      const { label } = CONDITIONS[name];
      const props = { name, id: name === 'grep' ? 'filter' : name, value: this.textOf(name), class: pending.includes(name) && 'pending', onInput: this.onInput };
      return name !== 'outcome' ? searchBox(label, props) : h('select', { ...props, 'aria-label': label },
        h('option', { value: '' }, 'Any outcome'), OUTCOMES.map((value) => h('option', { value }, capital(value))));
    };
    return h('form.search', { role: 'search', onSubmit: this.onSubmit },
      keysIn(state).map(control),
      h('button', { class: pending.length > 0 && 'primary' }, 'Search'),
      button('Clear', this.clear, { disabled: !query(filter) && pending.length === 0 }),
      h('p', { role: 'status' }, pending.length > 0 && 'Not applied yet. Press Enter to search.'));
  }
}

/** @type {(filter: Params, state: string) => Content} */
export const filterForm = (filter, state) => component(FilterForm, { filter, state });
