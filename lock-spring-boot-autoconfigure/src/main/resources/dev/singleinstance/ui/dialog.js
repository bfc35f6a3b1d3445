import { button, h, patch } from './dom.js';

const dialog = document.querySelector('dialog');

addEventListener('hashchange', () => dialog.close());

/**
 * Asks before an action. No refresh touches the question, and the focus starts on Cancel.
 *
 * @param choices each a `label` and a `hint`. One may be `selected`; otherwise the reader has to choose
 * @param more a `label`, and a `read` that gives the `choices` to add and says if they are the `last`
 * @returns the choice, or an empty object without choices, or undefined if the reader declined
 */
export function ask({ question, consequences, choices = [], more, confirm }) {
  let chosen = choices.length ? choices.find(choice => choice.selected) : {};
  let problem;
  return new Promise(resolve => {
    const answer = value => {
      resolve(value);
      dialog.close();
    };
    const choose = choice => {
      chosen = choice;
      draw();
    };
    const extend = () => more.read().then(page => {
      choices = [...choices, ...page.choices];
      more = page.last ? undefined : more;
    }, failure => { problem = failure.message; }).then(() => dialog.open && draw());
    const draw = () => patch(dialog, [
      h('h2', { id: 'question' }, question),
      h('div', { id: 'consequences' }, consequences.filter(Boolean).map(text => h('p', text))),
      h('div.choices', choices.length ? { role: 'radiogroup', 'aria-label': 'What to run' } : {},
        choices.map(choice => h('label.choice',
          h('input', { type: 'radio', name: 'choice', checked: choice === chosen, oninput: () => choose(choice) }),
          h('span', h('strong', choice.label), h('span.note', choice.hint)))),
        more && h('p', button(more.label, true, extend), ' ', problem)),
      h('p.buttons',
        button('Cancel', true, () => answer(undefined), { autofocus: '' }),
        button(confirm, Boolean(chosen), () => answer(chosen), { class: 'primary' })),
    ]);
    dialog.onclose = () => dialog.open || resolve(undefined);
    dialog.replaceChildren();
    draw();
    dialog.showModal();
  });
}
