// How far a run has got.

import { h, note } from './dom.js';
import { plural } from './words.js';

const count = number => number.toLocaleString('en');

/** Empty if the run has reported nothing, and has committed no step. */
export function progressInWords({ done = 0, total = 0, steps = 0 }) {
  if (total) return `${count(done)} of ${count(total)}`;
  if (done) return `${count(done)} done`;
  return steps ? `${plural(steps, 'step')} committed` : '';
}

/** For a run that is in progress. */
export function progress(run, remark) {
  const words = run?.outcome === 'running' && progressInWords(run);
  return words && h('span.progress',
    run.total > 0 && h('progress', { value: run.done ?? 0, max: run.total, 'aria-label': 'Progress' }),
    note(words, remark));
}

/** Of a job's run or, summed over its shards, of its open tick. */
export function progressOf(job) {
  if (!job.openTick || !job.shards) return progress(job.runs?.[0] ?? job.lastRun);
  const runs = job.shards.filter(shard => shard.inOpenTick).map(shard => shard.lastRun);
  const measured = runs.filter(run => run.total);
  const sum = (some, field) => some.reduce((all, run) => all + (run[field] ?? 0), 0);
  const silent = measured.length ? job.shards.length - measured.length : 0;
  return progress(
    { outcome: 'running', done: sum(measured.length ? measured : runs, 'done'), total: sum(measured, 'total'), steps: sum(runs, 'steps') },
    silent > 0 && `, without ${plural(silent, 'shard')} whose size is not known`);
}
