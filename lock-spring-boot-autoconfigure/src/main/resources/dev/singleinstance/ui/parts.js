import { h, note } from './dom.js';
import { Listing, cell, checkbox, paging, searchBox } from './listing.js';
import { lastRun, nextTick, scheduleOf, subject } from './overview.js';
import { progress } from './progress.js';
import { amend, link, offsetIn, route } from './route.js';
import { durationOf, holdersOf, retryOf, stateOf } from './words.js';

export const PAGE = 20;

/** The keys or the shards of a job. */
export class Parts {
  #listing = new Listing('parts', part => String(part.key ?? part.shard));
  /** Where the earlier pages of keys began. */
  #earlier = [];

  view(job, asked) {
    return this.#listing.view(job.keys ? this.#keys(job, asked) : shards(job, asked));
  }

  #keys(job, asked) {
    const filter = change => {
      this.#earlier = [];
      amend({ ...change, from: undefined });
    };
    const from = job.keys[PAGE]?.key ?? job.keysNext;
    return {
      title: 'Keys',
      tools: [
        searchBox('Keys that begin with', route().search, search => filter({ search })),
        checkbox('Only failing', Boolean(route().failing), failing => filter({ failing })),
      ],
      asked: link(asked),
      items: job.keys.slice(0, PAGE),
      columns: ['Key', 'Schedule', 'Last run', 'Next tick'],
      row: (key, gone) => h('div.row.steady',
        subject({ job: job.name, key: key.key }, key.key, gone ? { tone: 'calm', label: 'No longer listed' } : stateOf(key)),
        !gone && !key.error && [cell('Schedule', scheduleOf(key)), cell('Last run', progress(key.lastRun) || lastRun(key)), cell('Next tick', nextTick(key))]),
      empty: asked.search || asked.failing ? 'No key matches.' : 'No key is scheduled.',
      previous: asked.from !== undefined && (() => amend({ from: this.#earlier.pop() })),
      next: from !== undefined && (() => {
        if (route().from !== from) this.#earlier.push(asked.from);
        amend({ from });
      }),
    };
  }
}

function shards(job, asked) {
  const offset = offsetIn(asked.shards);
  const all = [...job.shards].sort((a, b) => Boolean(b.failing || b.error) - Boolean(a.failing || a.error));
  const holders = shard => job.holders?.filter(holder => holder.from === undefined || holder.shard === shard.shard);
  return {
    title: 'Shards',
    asked: offset,
    items: all.slice(offset, offset + PAGE),
    all,
    columns: ['Shard', 'Last run', 'Ran on', 'Holder'],
    row: shard => h('div.row.steady',
      subject({ job: job.name, shard: shard.shard }, `Shard ${shard.shard}`, stateOf(shard)),
      !shard.error && [
        cell('Last run', progress(shard.lastRun) || lastRun(shard)),
        cell('Ran on', shard.lastRun ? [shard.lastRun.instance, note(durationOf(shard.lastRun))] : note('None known')),
        cell('Holder', holdersOf({ holders: holders(shard) }) || note('Nobody'), shard.nextRetry && note(retryOf(shard))),
      ]),
    ...paging(offset, PAGE, all.length, shards => amend({ shards })),
  };
}
