import { notice, unknown } from './actions.js';
import { config, get, post } from './api.js';
import { ask } from './dialog.js';
import { button, h, note, refresh, repaint } from './dom.js';
import { Listing, cell, paging, searchBox } from './listing.js';
import { verdict } from './marks.js';
import { amend, link, offsetIn, route } from './route.js';
import { clock, duration } from './time.js';
import { holdersOf, plural } from './words.js';

const PAGE = 25;
const KEEP_SCAN_MILLIS = 4000;

const idOf = ({ lock, holder }) => JSON.stringify([lock.name, lock.key, holder.digest]);

/** Who holds what. A row is one grant, so its button can never release a successor's. */
export class LocksScreen {
  title = 'Locks';
  period = 5000;
  #listing = new Listing('locks', idOf);
  /** The result of the last release, and the `place` of the row that asked for it. */
  #notice;
  #sending = false;
  #scan;

  /** The listing scans the store, so typing a search must not repeat it. */
  async read({ search }) {
    if (!this.#scan || performance.now() - this.#scan.at > KEEP_SCAN_MILLIS) {
      this.#scan = { data: await get('locks'), at: performance.now() };
    }
    const { locks, truncated, now } = this.#scan.data;
    const unlisted = truncated && search && !locks.some(lock => lock.name === search && lock.key === undefined);
    return { now, truncated, locks, named: unlisted ? [await get('locks', { name: search })] : [] };
  }

  heading = () => h('h1.unseen', { tabindex: -1 }, this.title);

  view({ locks, named, truncated }, asked) {
    const offset = offsetIn(asked.offset);
    const all = [...named, ...locks].flatMap(lock => lock.holders.map(holder => ({ lock, holder })));
    const search = (asked.search ?? '').toLowerCase();
    const grants = all.filter(({ lock }) => nameOf(lock).toLowerCase().includes(search));
    const waiters = locks.reduce((sum, lock) => sum + lock.waiters, 0);
    return [
      verdict('calm', `${truncated ? 'At least ' : ''}${plural(locks.length, 'lock')} held`,
        truncated ? 'There may be more than are listed. Search for a lock’s exact name to find it.' : `${plural(waiters, 'waiter')} in all. A lock whose holder has died is freed when its time is up.`),
      this.#listing.view({
        title: 'Locks',
        tools: searchBox('Search locks', route().search, search => amend({ search, offset: undefined })),
        asked: link(asked),
        items: grants.slice(offset, offset + PAGE),
        all,
        pinned: this.#notice?.place,
        columns: ['Lock', 'Holder', 'Mode', 'Time left', 'Waiters'],
        row: (grant, gone) => this.#row(grant, gone && (all.find(({ lock }) => nameOf(lock) === nameOf(grant.lock))?.lock ?? { waiters: 0 }), truncated),
        empty: search ? 'No held lock matches.' : 'No lock is listed.',
        ...paging(offset, PAGE, grants.length, offset => amend({ offset })),
      }),
    ];
  }

  /** @param since if the grant has ended, the lock as it is now */
  #row({ lock, holder }, since, truncated) {
    const { waiters, waitingInstances = [] } = since || lock;
    const name = [h('span.name', lock.limitOf === undefined ? lock.name : `maxConcurrent of ${lock.limitOf}`), lock.key !== undefined && h('span.why', `Key ${lock.key}`)];
    const left = holder.millisLeft === undefined ? 'Never expires' : [duration(holder.millisLeft), note(clock.live ? 'unless renewed' : 'when last read')];
    return h('div.row.steady',
      lock.job && config.jobs ? h('a.subject', { href: link({ job: lock.name, key: lock.key }) }, name) : h('span.subject', name),
      since ? [
        cell('Holder', holdersOf(since) || note(truncated ? 'Unknown' : 'Nobody')),
        cell('Mode', note('This grant is no longer listed')),
        cell('Time left', note('None')),
      ] : [
        cell('Holder', holder.instance),
        cell('Mode', holder.mode === 'shared' ? 'Shared' : 'Exclusive', note(partOf(holder))),
        cell('Time left', left),
      ],
      cell('Waiters', waiters, waitingInstances.length > 0 && note(`on ${waitingInstances.join(', ')}`)),
      config.locks.writable && lock.limitOf === undefined && button('Force-release…', !since && !this.#sending, () => this.#release(lock, holder),
        { 'aria-label': `Force-release ${nameOf(lock)} from ${holder.instance}` }),
      this.#notice?.place === idOf({ lock, holder }) && notice(this.#notice));
  }

  async #release(lock, holder) {
    const answer = await ask({
      question: `Take ${nameOf(lock)} away from ${holder.instance}?`,
      consequences: [
        'If the holder is alive, it keeps working until its next renewal, up to a third of its ttl from now. Until then two holders can be at work at once.',
        lock.waiters > 0 && `The lock has ${plural(lock.waiters, 'waiter')}, and the first may get it at once.`,
        lock.job && 'The job’s run is recorded as lost, and is not run again. Stop, on the job’s screen, ends it without two holders.',
        holder.millisLeft !== undefined && 'If the holder is dead, you need not do this: the lock expires by itself.',
      ],
      confirm: 'Force-release',
    });
    if (answer === undefined) return;
    this.#sending = true;
    const place = idOf({ lock, holder });
    this.#notice = { place, tone: 'busy', text: 'Pending: asking to release…' };
    repaint();
    this.#notice = { place, ...await post('locks', { name: lock.name, key: lock.key, digest: holder.digest }).then(
      () => ({ text: `Released ${nameOf(lock)}.` }),
      ({ refused, message, status }) => refused
        ? { tone: 'bad', text: `Not released. ${status === 409 ? `That hold of ${holder.instance} had ended already.` : message}` }
        : unknown(message, 'It may still be released. Trying again is safe.')) };
    this.#sending = false;
    this.#scan = undefined;
    refresh();
  }
}

function partOf({ permit, shard, from, to }) {
  if (permit !== undefined) return `Permit ${permit}`;
  if (shard !== undefined) return `Shard ${shard}`;
  return from === undefined ? 'Whole lock' : `Range ${from} to ${to}`;
}

const nameOf = lock => lock.key === undefined ? lock.name : `${lock.name}, key ${lock.key}`;
