import { Actions } from './actions.js';
import { config, get } from './api.js';
import { fact, h, note } from './dom.js';
import { History } from './history.js';
import { legend, plot, verdict } from './marks.js';
import { scheduleOf } from './overview.js';
import { Parts, PAGE } from './parts.js';
import { progressOf } from './progress.js';
import { link, offsetIn } from './route.js';
import { scheduleInWords } from './schedule.js';
import { relative, stamp } from './time.js';
import { holdersOf, isRun, keyCountsOf, nextTickOf, outcomeOf, owedBy, plural, reasonFor, setbackOf, stateOf, thrown, waitersOf } from './words.js';

const HISTORY = 100;

/** Why? The screen of a job, or of one of its keys or shards. */
export class JobScreen {
  period = 2000;
  #target;
  #actions;
  #history;
  #parts = new Parts();
  #keyed = false;

  constructor({ job, key, shard }) {
    this.#target = { job, key, shard };
    this.title = key ?? (shard ? `Shard ${shard}` : job);
    this.#actions = shard ? undefined : Actions.of({ job, key });
    this.#history = new History(this.#actions);
  }

  async read({ offset, from, search, failing }) {
    const limit = this.#keyed ? PAGE : HISTORY + offsetIn(offset);
    const read = () => get('jobs', { ...this.#target, limit, from, search, failing }).catch(failure => {
      if (failure.status !== 404 || !failure.body.unscheduled) throw failure;
      return { now: failure.body.now, unscheduled: true, name: this.#target.job, key: this.#target.key, paused: false, runs: [] };
    });
    const job = await (this.#actions?.follow(read) ?? read());
    this.#keyed = Boolean(job.keys);
    // The exceptions of a sharded job are in its shards' histories.
    const shard = job.shards?.find(part => part.failing)?.shard;
    if (shard !== undefined) job.culprit = await get('jobs', { job: job.name, shard, limit: 5 });
    return { ...job, history: [...(job.shardsAtWork ? [job.openTick] : []), ...job.history ?? []] };
  }

  heading() {
    const { job, key, shard } = this.#target;
    const part = key !== undefined || shard !== undefined;
    return h('div.heading',
      h('nav', { 'aria-label': 'Related' },
        part ? h('a', { href: link({ job }) }, '‹ ', job) : h('a', { href: '#' }, '‹ All jobs'),
        config.locks && h('a', { href: link({ locks: '', search: job }) }, 'Its locks')),
      h('h1', { tabindex: -1 }, key !== undefined && note('Key '), this.title));
  }

  view(job, asked) {
    if (job.unscheduled) return [this.#actions.view(job), verdict('calm', 'Not scheduled', 'The store has no record of this key.')];
    return [
      this.#actions?.view(job),
      summary(job),
      h('div.steady.running', progressOf(job)),
      !job.keys && h('div.pair', facts(job), plot(job.history)),
      (job.keys || job.shards) && this.#parts.view(job, asked),
      !job.keys && this.#history.view(job, asked),
      legend(),
    ];
  }
}

function summary(job) {
  const { tone, label: headline, why } = stateOf(job);
  const last = setbackOf(job.culprit ?? job);
  const newest = job.openTick ?? job.history.find(isRun);
  if (tone !== 'bad' || !last) {
    const usual = newest ? `The newest run started ${relative(newest.startedAt)}${job.shards ? '' : ` on ${newest.instance}`}.` : 'The store has no run of it.';
    return job.keys
      ? verdict(tone, headline, why && h('span.reason', why), `Keys: ${keyCountsOf(job)}. Next tick: ${nextTickOf(job)}.`)
      : verdict(tone, headline, why || usual);
  }
  const failing = job.shards?.filter(shard => shard.failing).length;
  return verdict(tone, headline,
    h('span.reason', job.culprit ? `${failing} of ${plural(job.shards.length, 'shard')}. Shard ${job.culprit.shard}: ${reasonFor(last)}` : why),
    last.rootException && h('span.reason', `Caused by ${thrown(last.rootException.split('.').at(-1), last.rootMessage)}`),
    note(`${outcomeOf(last)} on ${last.instance}, attempt ${last.attempt}, started ${relative(last.startedAt)}.`));
}

function facts(job) {
  const known = (...value) => job.error ? 'Unknown' : value;
  const owed = owedBy(job);
  const both = instant => relative(instant) !== stamp(instant) && note(stamp(instant));
  return h('dl.card.facts.steady',
    job.shard === undefined && [
      fact('Schedule', known(scheduleOf(job), job.schedule && scheduleInWords(job.schedule) !== job.schedule && note(job.schedule))),
      fact('Next tick', nextTickOf(job), job.nextTick && !job.paused && both(job.nextTick)),
      fact('Holder', known(holdersOf(job) || 'Nobody', job.waiters > 0 && note(waitersOf(job)))),
    ],
    fact('Last success', known(job.lastSuccess ? [relative(job.lastSuccess), both(job.lastSuccess)] : 'None known')),
    fact('Owed', known(owed.length ? owed.map(item => h('span.line', item)) : 'Nothing')));
}
