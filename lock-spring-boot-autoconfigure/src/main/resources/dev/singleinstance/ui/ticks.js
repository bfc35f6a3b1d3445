// What is known of each tick, and the choice of one to run.

import { get } from './api.js';
import { hasTicks } from './schedule.js';
import { clock, stamp } from './time.js';
import { isRun, isUnfinished, setbackOf } from './words.js';

const PAGE = 10;

const FATES = {
  succeeded: 'It has succeeded. Another run repeats all work outside its steps.',
  running: 'It is running.',
  unfinished: 'It did not succeed. The run skips the steps that this tick has committed.',
  skipped: 'It was skipped.',
  unknown: 'It is not known whether it has succeeded. If it has, another run repeats all work outside its steps.',
};

/** Instants differ in how many digits they are written with. */
const isSame = (one, other) => Date.parse(one) === Date.parse(other);

const covers = (entry, tick) => Date.parse(entry.firstTick) <= Date.parse(tick) && Date.parse(tick) <= Date.parse(entry.lastTick);

/** One of the keys of FATES. The record has every run since its oldest, while the history may lack some. */
export function fateOf(job, tick) {
  const runs = [...job.history.filter(isRun), job.openTick].filter(run => run && isSame(run.scheduledAt, tick));
  if (runs.some(run => run.outcome === 'succeeded')) return 'succeeded';
  if (runs.some(run => run.outcome === 'running' && (run !== job.openTick || job.shardsAtWork))) return 'running';
  const oldest = job.runs?.at(-1);
  const isRecent = instant => !oldest || job.runs.length < (job.key === undefined ? 10 : 3) || Date.parse(instant) >= Date.parse(oldest.startedAt);
  if (runs.some(run => run === job.openTick || isRecent(run.startedAt))) return 'unfinished';
  const skipped = job.history.find(entry => !isRun(entry) && covers(entry, tick));
  return skipped && !runs.length && isRecent(tick) ? 'skipped' : 'unknown';
}

/** What a row of the history says beside its button. */
export function sinceOf(job, entry) {
  if (entry.count > 1) {
    const done = new Set(job.history.filter(run => run.outcome === 'succeeded' && covers(entry, run.scheduledAt)).map(run => run.scheduledAt)).size;
    return done ? `${done} of these ${entry.count} ticks ${done === 1 ? 'has' : 'have'} succeeded since.` : '';
  }
  return { succeeded: 'It has succeeded since.', running: 'It is running again.', unknown: 'It is not known whether it has succeeded since.' }[
    fateOf(job, entry.scheduledAt ?? entry.lastTick)] ?? '';
}

/** The endpoint names only a scheduled run's tick, but one that was run by hand can fail or be stopped too. */
function failedTickOf(job) {
  const last = job.history.find(isRun);
  const tick = job.failedTick ?? (setbackOf(job) ?? (last && isUnfinished(last) ? last : undefined))?.scheduledAt;
  return tick && fateOf(job, tick) === 'unfinished' ? tick : undefined;
}

/** The choices of the dialog: for one row of the history or, without one, the failed tick and then all recent ones. */
export async function choicesFor(target, job, entry) {
  const choice = (tick, selected) => ({ tick, selected, label: `The tick of ${stamp(tick)}`, hint: `${FATES[fateOf(job, tick)]} scheduledAt() is ${tick}.` });
  if (entry && !(entry.count > 1)) return { choices: [choice(entry.scheduledAt ?? entry.lastTick, true)] };
  const failed = !entry && failedTickOf(job);
  let ticksUpTo = entry?.lastTick ?? new Date(clock.now()).toISOString();
  const read = async () => {
    const { ticks } = await get('jobs', { ...target, ticksUpTo, limit: PAGE + 1 });
    const wanted = ticks.filter(tick => !entry || covers(entry, tick));
    ticksUpTo = wanted[PAGE];
    return { choices: wanted.slice(0, PAGE).filter(tick => !isSame(tick, failed)).map(tick => choice(tick, false)), last: !ticksUpTo };
  };
  const more = { label: 'Earlier ticks', read };
  // An instance that does not answer must not keep the reader from repeating a request.
  const page = entry || hasTicks(job.schedule) ? await read().catch(() => ({ choices: [] })) : { choices: [], last: true };
  const without = !entry && (failed || hasTicks(job.schedule))
    && { label: 'Without a tick', hint: 'scheduledAt() is empty, so a job that needs its tick or uses steps fails.' };
  const choices = [failed && choice(failed, true), without, ...page.choices].filter(Boolean);
  return { choices: entry && !choices.length ? [choice(entry.lastTick, false)] : choices, more: page.last ? undefined : more };
}
