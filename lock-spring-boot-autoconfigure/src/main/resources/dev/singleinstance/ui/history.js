import { button, fact, h, note } from './dom.js';
import { Listing, cell, checkbox, paging } from './listing.js';
import { mark } from './marks.js';
import { progressInWords } from './progress.js';
import { amend, link, offsetIn, route } from './route.js';
import { fateOf, sinceOf } from './ticks.js';
import { stamp } from './time.js';
import { durationOf, isRun, isUnfinished, outcomeOf, reasonFor, startedBy, thrown, troubledShardsOf } from './words.js';

const PAGE = 20;

const idOf = entry => isRun(entry) ? `${entry.startedAt} ${entry.instance}` : `${entry.lastTick} ${entry.cause}`;

const isLeftUndone = entry => isUnfinished(entry) || !isRun(entry);

/** Runs and skipped ticks, newest first. Each opens to its details. */
export class History {
  #listing = new Listing('history', idOf);
  #actions;

  constructor(actions) {
    this.#actions = actions;
  }

  view(job, asked) {
    const offset = offsetIn(asked.offset);
    const entries = job.history.filter(entry => !asked.problems || isLeftUndone(entry) || troubledShardsOf(entry).length);
    return [
      this.#listing.view({
        title: 'History',
        tools: checkbox('Only problems', Boolean(route().problems), problems => amend({ problems, offset: undefined })),
        asked: `${offset} ${asked.problems}`,
        items: entries.slice(offset, offset + PAGE),
        all: job.history,
        pinned: this.#actions?.place,
        columns: ['Outcome', 'Tick', 'Started', 'Duration', 'Instance', 'Started by'],
        row: (entry, gone) => this.#row(job, gone && entry.outcome === 'running' ? { ...entry, outcome: 'unknown' } : entry),
        empty: asked.problems ? 'No problem is known.' : 'No run is known.',
        ...paging(offset, PAGE, entries.length, offset => amend({ offset })),
      }),
      h('p.note.limits', limitsOf(job)),
    ];
  }

  #row(job, entry) {
    const tick = entry.scheduledAt ?? entry.lastTick;
    const repeatable = tick && isLeftUndone(entry) && this.#actions?.canRun(job);
    return h('details',
      h('summary.row.steady',
        h('span.subject', h('span.outcome', mark(entry), outcomeOf(entry)), h('span.why', reasonFor(entry, job))),
        isRun(entry) ? [
          cell('Tick', tick ? stamp(tick) : note('None')),
          cell('Started', stamp(entry.startedAt)),
          cell('Duration', durationOf(entry)),
          cell('Instance', entry.instance),
          cell('Started by', startedBy(entry), !(job.shardCount && entry.attempt === 1) && `, attempt ${entry.attempt}`),
        ] : cell('Tick', entry.count > 1 && `${stamp(entry.firstTick)} to `, stamp(tick))),
      h('div.more.steady',
        repeatable && h('p.again',
          button(isRun(entry) ? 'Run this tick again…' : entry.count > 1 ? 'Run one of these ticks…' : 'Run this tick…',
            this.#actions.isIdle() && (entry.count > 1 || fateOf(job, tick) !== 'succeeded'), () => this.#actions.run(entry, idOf(entry))),
          note(sinceOf(job, entry))),
        this.#actions?.noticeAt(idOf(entry)),
        h('nav', troubledShardsOf(entry).map(shard => h('a', { href: link({ job: job.name, shard }) }, `Shard ${shard}`))),
        entry.outcome !== 'failed' && h('p', reasonFor(entry)),
        h('dl',
          tick && fact('scheduledAt()', tick),
          entry.startedAt && fact('Started', entry.startedAt),
          progressInWords(entry) !== '' && fact('Progress', progressInWords(entry)),
          entry.foundAt && fact('Found abandoned', stamp(entry.foundAt)),
          entry.retryAt && fact('Retry set for', stamp(entry.retryAt)),
          entry.traceId && fact('Trace', entry.traceId)),
        entry.exception && h('pre', [
          thrown(entry.exception, entry.message),
          ...(entry.frames ?? []).map(frame => `  at ${frame}`),
          ...(entry.rootException ? [`Caused by: ${thrown(entry.rootException, entry.rootMessage)}`] : []),
        ].join('\n'))));
  }
}

function limitsOf(job) {
  const oldest = job.history.at(-1);
  return [
    job.historyError,
    oldest && `${job.historyNext ? 'Later pages go back beyond' : 'Nothing is known of the time before'} ${stamp(oldest.startedAt ?? oldest.firstTick)}.`,
    job.key !== undefined && 'Before its last few runs, a key keeps only what went wrong, and the runs that made up for it.',
  ].filter(Boolean).join(' ');
}
