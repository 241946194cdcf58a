// A table whose rows stay in place while the user aims at them.

import { isAimedAt } from '../aim.js';
import { query } from '../api.js';
import { Component, component, h } from '../dom.js';
import { plural } from '../format.js';
import { vary } from '../route.js';
import { isAsking } from './dialog.js';
import { button } from './widgets.js';

/**
 * On a phone each row is a block, whose cells show their labels.
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => Content} cell
 * @property {string} [class]
 * @property {(rows: Row[]) => Content} [heading] in place of the label
 * @property {string} [sort]
 */

/**
 * @template Row
 * @typedef {object} TableProps
 * @property {(Column<Row> | false)[]} columns
 * @property {Row[]} rows
 * @property {(row: Row) => string | number} keyOf
 * @property {Params} params With other ones it is another list, which replaces the rows at once.
 * @property {Content} empty
 * @property {boolean} [hold] keeps the rows in place wherever the user aims
 * @property {(row: Row) => boolean} [marked]
 * @property {(rows: Row[], held: boolean) => Content} [footer] gets the rows on show
 */

/**
 * @template Row
 * @extends {Component<TableProps<Row>>}
 */
class Table extends Component {
  /** @type {Row[]} */
  shown = [];
  list = '';
  /** @type {{ current: HTMLElement | null }} */
  frame = { current: null };

  rowElements = () => [...(this.frame.current?.querySelectorAll('tbody tr') ?? [])];

  /** A dialog counts too, since it gives the focus back to the row that opened it. */
  isHeld() {
    const body = this.frame.current?.querySelector('tbody');
    return Boolean(body && this.list === query(this.props.params) && (this.props.hold || isAsking() || isAimedAt(body)));
  }

  getSnapshotBeforeUpdate() {
    return this.rowElements().findIndex((row) => row.contains(document.activeElement));
  }

  /**
   * When the row in focus has gone, the one in its place gets the focus, but not on a button.
   * @type {(props: unknown, state: unknown, focused: number) => void}
   */
  componentDidUpdate(_props, _state, focused) {
    if (focused < 0 || document.activeElement !== document.body) return;
    const rows = this.rowElements();
    ((rows[focused] ?? rows.at(-1))?.querySelector('a') ?? this.frame.current)?.focus({ preventScroll: true });
  }

  render() {
    const { rows, keyOf, params, empty, marked, footer } = this.props;
    const columns = this.props.columns.filter((column) => column !== false);
    const fresh = new Map(rows.map((row) => [keyOf(row), row]));
    const shown = this.isHeld() ? this.shown.map((row) => fresh.get(keyOf(row)) ?? row) : rows;
    const held = shown.length !== rows.length || shown.some((row, i) => row !== rows[i]);
    const hidden = rows.length - shown.filter((row) => fresh.has(keyOf(row))).length;
    [this.shown, this.list] = [shown, query(params)];

    /** @param {Row} row */
    const tr = (row) => h('tr', { key: keyOf(row), class: fresh.has(keyOf(row)) ? marked?.(row) && 'marked' : 'left' },
      columns.map((c) => h('td', { class: c.class, 'data-label': c.label }, c.cell(row))));
    return [
      h('div.table', { ref: this.frame, tabindex: -1 }, shown.length === 0 ? empty : h('table',
        h('thead', h('tr', columns.map((c) => h('th', { scope: 'col', class: c.class, 'aria-sort': c.sort }, c.heading?.(shown) ?? c.label)))),
        h('tbody', shown.map(tr)))),
      footer?.(shown, held),
      held && h('p.held', { role: 'status' }, `The list has changed${hidden > 0 ? `, and has ${plural(hidden, 'new row')}` : ''}. `,
        'Its rows stay in place while you point at, focus or tick them.'),
    ];
  }
}

/** @type {<Row>(props: TableProps<Row>) => Content} */
export const table = (props) => component(/** @type {import('preact').ComponentClass<typeof props>} */ (Table), props);

/**
 * Returns the parts of a column that sorts its list, first in the given order.
 * @type {(current: Params, sort: string, label: string, first?: string) => Omit<Column<unknown>, 'cell'>}
 */
export function sortable(current, sort, label, first = 'desc') {
  const chosen = sort === current.sort;
  const order = chosen ? (current.order === 'asc' ? 'desc' : 'asc') : first;
  return { label, heading: () => button(label, () => vary({ sort, order, offset: null })), sort: chosen ? `${current.order}ending` : undefined };
}
