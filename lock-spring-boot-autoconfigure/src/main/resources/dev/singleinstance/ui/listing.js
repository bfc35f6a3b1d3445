import { button, h, repaint } from './dom.js';
import { isInUse } from './steady.js';

/** A page of rows. While the reader is at it, the rows keep their places and only their content changes. */
export class Listing {
  #name;
  #idOf;
  #shown = [];
  #asked;

  constructor(name, idOf) {
    this.#name = name;
    this.#idOf = idOf;
  }

  /**
   * @param asked names the search and page that the items answer. A change of it is the reader's own doing
   * @param all where to find a row that has left the page of items
   * @param pinned the id of a row that stays, as does one that is open
   * @param row draws an item, and is told if the item is gone and so out of date
   * @param previous what the button does, if there is such a page; `next` likewise
   */
  view({ title, tools, asked, items, all = items, pinned, columns, row, empty, count, previous, next }) {
    const ids = list => JSON.stringify(list.map(this.#idOf));
    const list = document.getElementById(this.#name);
    const fresh = new Map(all.map(item => [this.#idOf(item), item]));
    const held = list && this.#shown.length > 0 && asked === this.#asked && isInUse(list);
    const staying = new Set([pinned, ...[...list?.querySelectorAll('li:has([open])') ?? []].map(item => item.dataset.id)]);
    items.forEach(item => staying.delete(this.#idOf(item)));
    const before = asked === this.#asked ? this.#shown.map(item => fresh.get(this.#idOf(item)) ?? item) : [];
    this.#shown = held ? before : [...items, ...before.filter(item => staying.has(this.#idOf(item)))];
    this.#asked = asked;
    const shown = new Set(this.#shown.map(this.#idOf));
    const waiting = items.filter(item => !shown.has(this.#idOf(item))).length;
    const update = () => {
      this.#shown = [];
      repaint();
    };
    return h(`section.card.listing.${this.#name}`, { 'data-id': this.#name, 'aria-label': title },
      h('div.tools',
        h('h2', title),
        tools,
        h('div.pager',
          h('span.note', waiting ? `${waiting} new` : count),
          button('Update list', ids(this.#shown) !== ids(items), update, { class: 'update' }),
          button('‹', Boolean(previous), previous, { 'aria-label': 'Previous page' }),
          button('›', Boolean(next), next, { 'aria-label': 'Next page' }))),
      h('div.columns', { 'aria-hidden': true }, columns.map(column => h('span', column))),
      h('ul', { id: this.#name }, this.#shown.map(item =>
        h('li', { 'data-id': this.#idOf(item) }, row(item, !fresh.has(this.#idOf(item)))))),
      this.#shown.length === 0 && h('p.empty', empty));
  }
}

/** A row's cell. Its label shows where there is no room for a table, and a screen reader always has it. */
export const cell = (label, ...value) => h('span.cell', h('span.label', `${label} `), h('span.value', value));

export const searchBox = (label, value, change) => h('input', {
  type: 'search', 'aria-label': label, placeholder: label, value, autocapitalize: 'none', spellcheck: 'false',
  oninput: event => change(event.target.value.trim() || undefined),
});

export const checkbox = (label, checked, change) =>
  h('label.choice', h('input', { type: 'checkbox', checked, oninput: event => change(event.target.checked) }), label);

/** The count and the buttons for pages that go by offset. */
export const paging = (offset, size, total, go) => ({
  count: total > offset ? `${offset + 1}–${Math.min(total, offset + size)} of ${total.toLocaleString('en')}` : '',
  previous: offset > 0 && (() => go(Math.max(0, offset - size))),
  next: offset + size < total && (() => go(offset + size)),
});
