// Keeps controls where the reader expects them.

const CONTROL = 'a, button, summary';
const DOUBLE_CLICK_MILLIS = 700;
const DOUBLE_CLICK_PIXELS = 12;
const IDLE_MILLIS = 5000;

let lastClick;
let lastInput = -Infinity;
let byTouch = false;

// The first click of two may have put another screen or a dialog under the pointer. The second was not meant for it.
addEventListener('click', event => {
  const control = event.target.closest(CONTROL);
  if (!control || event.detail === 0) return;
  const { clientX: x, clientY: y, timeStamp: at } = event;
  if (lastClick && lastClick.control !== control && at - lastClick.at < DOUBLE_CLICK_MILLIS
      && Math.hypot(x - lastClick.x, y - lastClick.y) < DOUBLE_CLICK_PIXELS) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastClick = { control, x, y, at };
  }
}, true);

for (const type of ['pointerdown', 'pointermove', 'keydown', 'wheel']) {
  addEventListener(type, event => {
    lastInput = performance.now();
    if (event.pointerType) byTouch = event.pointerType !== 'mouse';
  }, { capture: true, passive: true });
}

/** Whether the reader may be aiming at the list. After a tap, `:hover` and the focus stay where the finger was. */
export const isInUse = list => performance.now() - lastInput < IDLE_MILLIS
  || (!byTouch && list.matches(':hover, :has(:focus-visible)'))
  || (!getSelection().isCollapsed && getSelection().containsNode(list, true));

const blocks = () => [...document.querySelectorAll('.steady')];

const shownNotices = new WeakMap();

/** Brings the result of an action into view when it changes. One that is in view already moves nothing. */
function showNotices() {
  for (const notice of document.querySelectorAll('.notice')) {
    const isNews = shownNotices.has(notice) ? shownNotices.get(notice) !== notice.textContent : notice.closest('li');
    if (isNews && performance.now() - lastInput < 4 * IDLE_MILLIS && notice.dataset.result) notice.scrollIntoView({ block: 'nearest' });
    shownNotices.set(notice, notice.textContent);
  }
}

/** A `.steady` block never shrinks, and when one grows the page scrolls to keep the control in use where it was. */
export function steadily(paint) {
  const control = document.querySelector(`main :is(${CONTROL}, input, label):hover`) ?? document.querySelector('main :focus');
  const top = () => control?.isConnected ? control.getBoundingClientRect().top : NaN;
  const before = top();
  const heights = blocks().map(block => [block, block.getBoundingClientRect().height]);
  for (const [block, height] of heights) block.style.minHeight = `${height}px`;
  paint();
  const shift = top() - before;
  if (shift) scrollBy(0, shift);
  showNotices();
}

let width = innerWidth;
addEventListener('resize', () => {
  if (width !== innerWidth) blocks().forEach(block => block.style.removeProperty('min-height'));
  width = innerWidth;
});
