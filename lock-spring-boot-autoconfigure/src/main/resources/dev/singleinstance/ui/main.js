// Picks the screen, keeps its data fresh, and says when it is not.

import { config } from './api.js';
import { h, note, patch } from './dom.js';
import { JobScreen } from './job.js';
import { LocksScreen } from './locks.js';
import { Overview } from './overview.js';
import { route } from './route.js';
import { steadily } from './steady.js';
import { ZONE, clock, stamp } from './time.js';

/** How late a refresh may be before the page stops calling itself live. */
const PATIENCE_MILLIS = 3000;

const main = document.querySelector('main');
const byId = id => document.getElementById(id);

let screen, screenId, data, asked, failure, timer;
let newestRead = 0;

/** What the last few screens showed, for when the instance no longer answers. */
const lastSeen = new Map();
const MOST_KEPT = 20;

function open() {
  const parameters = route();
  screen = 'job' in parameters ? new JobScreen(parameters) : 'locks' in parameters ? new LocksScreen() : new Overview();
  screenId = JSON.stringify([parameters.job, parameters.key, parameters.shard, 'locks' in parameters]);
  data = failure = undefined;
  byId('to-jobs').setAttribute('aria-current', !(screen instanceof LocksScreen));
  byId('to-locks').setAttribute('aria-current', screen instanceof LocksScreen);
  main.replaceChildren();
  read();
}

async function read() {
  clearTimeout(timer);
  const mine = ++newestRead;
  const parameters = route();
  paint();
  const result = await screen.read(parameters).then(fresh => ({ fresh }), error => ({ error }));
  if (mine !== newestRead) return;
  failure = result.error?.message;
  if (result.fresh) {
    [data, asked] = [result.fresh, parameters];
    clock.set(data.now);
    lastSeen.delete(screenId);
    lastSeen.set(screenId, { data, asked, clock: { ...clock } });
    if (lastSeen.size > MOST_KEPT) lastSeen.delete(lastSeen.keys().next().value);
  } else if (!data && lastSeen.has(screenId)) {
    const last = lastSeen.get(screenId);
    ({ data, asked } = last);
    Object.assign(clock, last.clock);
  }
  timer = setTimeout(() => document.hidden || read(), screen.period);
  paint();
}

function paint() {
  clock.live = Boolean(data) && !failure && clock.age() < screen.period + PATIENCE_MILLIS;
  const stale = !clock.live && Boolean(data || failure);
  const application = config.application ?? 'Scheduled jobs';
  document.title = `${stale ? '(not live) ' : data?.troubled ? `(${data.troubled}) ` : ''}${screen.title} · ${application}`;
  document.body.classList.toggle('stale', stale);
  patch(byId('identity'), [h('strong', application), config.instance && note(`Instance ${config.instance}`)]);
  patch(byId('connection'), [h('span', connection())]);
  steadily(() => patch(main, [screen.heading(), ...(data ? screen.view(data, asked) : [h('p.card.empty', failure ?? 'Loading…')])]));
}

function connection() {
  if (clock.live) return 'Live';
  if (!data) return failure ? 'No data' : 'Loading…';
  return `Not live since ${stamp(clock.readAt)}. ${failure ?? 'Waiting for an answer.'}`;
}

addEventListener('hashchange', () => {
  open();
  scrollTo(0, 0);
  main.querySelector('h1').focus({ preventScroll: true });
});
addEventListener('refresh', read);
addEventListener('repaint', paint);
document.addEventListener('visibilitychange', () => document.hidden || read());
document.querySelector('footer').textContent = `Times are in this browser’s zone, ${ZONE}.`;
setInterval(paint, 1000);
open();
