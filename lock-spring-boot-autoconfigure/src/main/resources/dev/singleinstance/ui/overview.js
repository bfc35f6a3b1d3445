import { get } from './api.js';
import { h, note } from './dom.js';
import { Listing, cell, paging, searchBox } from './listing.js';
import { badge, legend, mark, strip, verdict } from './marks.js';
import { progressOf } from './progress.js';
import { amend, link, offsetIn, route } from './route.js';
import { scheduleInWords } from './schedule.js';
import { relative } from './time.js';
import { holdersOf, keyCountsOf, lastEnded, nextTickOf, outcomeOf, plural, retryOf, stateOf } from './words.js';

const PAGE = 25;

/** Is anything wrong? */
export class Overview {
  title = 'Jobs';
  period = 2000;
  #listing = new Listing('jobs', job => job.name);

  read = ({ search, offset }) => get('jobs', { limit: PAGE, offset: offsetIn(offset), search });

  heading = () => h('h1.unseen', { tabindex: -1 }, this.title);

  view(data, asked) {
    return [
      summary(data),
      this.#listing.view({
        title: 'Jobs',
        tools: searchBox('Search jobs', route().search, search => amend({ search, offset: undefined })),
        asked: link(asked),
        items: data.jobs,
        columns: ['Job', 'Schedule', 'Last run', 'Next tick', 'Holder', 'Recent runs'],
        row,
        empty: data.total ? 'No job matches.' : 'A method with @SingleInstance is a job.',
        ...paging(data.offset, PAGE, data.matching, offset => amend({ offset })),
      }),
      legend(),
    ];
  }
}

function summary({ total, troubled, paused, stranded = [] }) {
  const counts = `${plural(total, 'job')}${paused ? `, ${paused} paused` : ''}.`;
  const waiting = stranded.length ? ` Keys are due and not being run for ${stranded.join(', ')}, which this instance does not have.` : '';
  const all = troubled + stranded.length;
  if (all) return verdict('bad', `${plural(all, 'job')} ${all === 1 ? 'needs' : 'need'} attention`, troubled ? `Out of ${counts}${waiting}` : waiting.trim());
  return total ? verdict('good', 'No job is failing or overdue', counts) : verdict('calm', 'This instance has no jobs');
}

function row(job, gone) {
  const state = gone ? { tone: 'calm', label: 'Moved', why: 'It is on another page now.' } : stateOf(job);
  const keyed = job.hasFailingKeys !== undefined;
  const known = value => job.error ? note('Unknown') : value;
  return h('div.row.steady',
    subject({ job: job.name }, job.name, state),
    !gone && (keyed ? [
      cell('Schedule', scheduleOf(job)),
      cell('Keys', keyCountsOf(job)),
      cell('Next tick', nextTickOf(job)),
    ] : [
      cell('Schedule', known([scheduleOf(job), job.shardCount && note(plural(job.shardCount, 'shard'))])),
      cell('Last run', known(lastRun(job))),
      cell('Next tick', nextTick(job)),
      cell('Holder', known([holdersOf(job) || note('Nobody'), progressOf(job)])),
      cell('Recent runs', known(strip(job.history))),
    ]));
}

export const subject = (target, name, state) => h('a.subject', { href: link(target) },
  h('span.name', name), h('span.why', badge(state), ' ', state.why));

export function scheduleOf(job) {
  if (job.schedule) return scheduleInWords(job.schedule);
  return job.hasFailingKeys === undefined ? 'Called from code' : 'One for each key';
}

export function lastRun(job) {
  const run = lastEnded(job);
  return run ? [h('span.outcome', mark(run), outcomeOf(run)), note(relative(run.startedAt))] : note('None known');
}

export const nextTick = job => [nextTickOf(job), job.nextRetry && note(retryOf(job))];
