// What runs and states are called, and why they came about.

import { clock, due, duration, relative, stamp } from './time.js';

const LOSSES = {
  expired: ['Cut off', 'was alive, but frozen or cut off from the store until its lock expired'],
  revoked: ['Lost lock', 'lost its lock, which was force-released or lost by the store'],
  max_hold: ['Too long', 'was stopped at the job’s maxRuntime'],
  shutdown: ['Shut down', 'shut down before the run was done'],
};
const SKIPS = {
  nobody_up: 'No instance was up.',
  run_in_progress: 'An earlier run was still going.',
  paused: 'The job was paused.',
  too_old: 'Too old to catch up.',
  backlog_full: 'The backlog was full.',
  schedule_changed: 'Its time was moved to one that had passed that day.',
  unknown: 'An instance was up, but the store may have been down, the scheduler busy or the lock held.',
};
const A_SHARD = 'At least one shard did not succeed.';
const CAUSES = { operator: 'Operator', retry: 'Retry', rerun: 'Rerun', catch_up: 'Catch-up', hand_over: 'Hand-over' };

export const plural = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

const capital = word => word.charAt(0).toUpperCase() + word.slice(1);

export const isRun = entry => entry.outcome !== 'missed';

export const wentWrong = entry => ['failed', 'lost', 'abandoned'].includes(entry.outcome) && !entry.handedOver;

export const lastEnded = job => job.history?.find(entry => isRun(entry) && entry.outcome !== 'running') ?? job.lastRun;

export const hasSucceeded = (job, tick) => job.history.some(run => run.scheduledAt === tick && run.outcome === 'succeeded');

/** The run behind a job's trouble. A success without a tick does not make up for a tick that failed. */
export const setbackOf = job => [lastEnded(job), ...(job.history ?? []).filter(run => job.failedTick && run.scheduledAt === job.failedTick)]
  .find(run => run && wentWrong(run));

/** The endpoint names only a scheduled run's tick, but one that was run by hand can fail too. */
export function failedTickOf(job) {
  const tick = job.failedTick ?? setbackOf(job)?.scheduledAt;
  return tick && !hasSucceeded(job, tick) ? tick : undefined;
}

export const startedBy = run => CAUSES[run.cause] ?? run.cause ?? (run.trigger === 'direct' ? 'Code' : 'Schedule');

export function outcomeOf(entry) {
  if (entry.outcome === 'missed') return 'Skipped';
  if (entry.outcome === 'running' && !clock.live) return 'Was running';
  if (entry.outcome === 'abandoned' && entry.lossReason) return entry.handedOver ? 'Handed over' : 'Shut down';
  return entry.outcome === 'lost' ? LOSSES[entry.lossReason]?.[0] ?? 'Lost lock' : capital(entry.outcome ?? 'unknown');
}

/** Undefined if the run never said when it ended. */
export const millisOf = run => run.outcome === 'running' ? clock.readAt - Date.parse(run.startedAt) : run.durationMillis;

export function durationOf(run) {
  if (!Number.isFinite(millisOf(run))) return 'Unknown';
  return duration(millisOf(run)) + (run.outcome === 'running' ? ' so far' : '');
}

export const thrown = (type, message) => type + (message ? `: ${message}` : '');

/** A sharded job's own history sums up its shards' runs, and has none of their exceptions. */
export function reasonFor(entry, { shardCount } = {}) {
  if (shardCount && entry.outcome === 'failed' && !entry.exception) return A_SHARD;
  const who = entry.instance ?? 'Its instance';
  switch (entry.outcome) {
    case 'failed':
      return entry.exception ? thrown(entry.exception.split('.').at(-1), entry.message) : `A run on ${who} threw an exception.`;
    case 'abandoned':
      if (entry.lossReason) return `${who} ${entry.handedOver ? 'shut down, and handed the run over' : LOSSES.shutdown[1]}.`;
      return `${who} never reported back: it crashed, was killed, or is still cut off.`;
    case 'lost':
      return `${who} ${LOSSES[entry.lossReason]?.[1] ?? 'lost its lock to a force-release'}.`;
    case 'missed':
      return `${plural(entry.count, 'tick')} did not run. ${SKIPS[entry.cause] ?? entry.cause}`;
    default:
      return '';
  }
}

export const holdersOf = ({ holders = [] }) => [...new Set(holders.map(holder => holder.instance))].join(', ');

/** The one thing to know about a job, a key or a shard. */
export function stateOf(job) {
  const state = (tone, label, why = '') => ({ tone, label, why });
  if (job.error) return state('bad', 'Unreadable', job.error);
  if (job.trouble === 'unreadable') return state('bad', 'Unreadable', 'The record of a shard cannot be read.');
  if (job.trouble === 'hung') return state('bad', 'Hung', 'A run on this instance has lost its lock, but has not returned.');
  if (job.hasFailingKeys) return state('bad', 'Failing', 'The last run of at least one key did not succeed.');
  if (job.failing || (job.trouble && job.trouble !== 'overdue')) {
    const run = setbackOf(job);
    if (!run) return state('bad', capital(job.trouble ?? 'failing'), job.shardCount ? A_SHARD : 'A run did not succeed.');
    return state('bad', run.outcome === 'failed' ? 'Failing' : outcomeOf(run), reasonFor(run, job));
  }
  if (job.trouble) return state('warn', 'Overdue', `A run should have started ${relative(job.overdueSince)}.`);
  if (job.paused) return state('calm', 'Paused', 'No scheduled run starts until it is resumed.');
  if (job.waiting) return state('calm', 'Waiting');
  if (job.openTick || (job.history?.find(isRun) ?? job.lastRun)?.outcome === 'running') {
    return state('busy', clock.live ? 'Running' : 'Was running');
  }
  return lastEnded(job) || job.lastSuccess || job.hasFailingKeys === false ? state('good', 'OK') : state('calm', 'No run yet');
}

export function nextTickOf(job) {
  if (job.error) return 'Unknown';
  if (job.paused) return 'None while paused';
  return job.nextTick ? due(job.nextTick) : job.schedule ? 'No fixed time' : 'None';
}

export const retryOf = job => job.nextRetry && (job.paused ? 'Retry, once resumed' : `Retry ${due(job.nextRetry)}`);

export const owedBy = job => [
  job.overdueSince && `A run, due since ${stamp(job.overdueSince)}`,
  retryOf(job),
  job.rerunOwed && 'A rerun',
  job.waitingTick && `The tick of ${stamp(job.waitingTick)}, once the lock is free`,
  job.openTick && `Shards of the tick of ${stamp(job.openTick.scheduledAt ?? job.openTick.startedAt)}`,
  job.backlogSize > 0 && `A backlog of ${plural(job.backlogSize, 'tick')}${job.backlogOldest ? `, from ${stamp(job.backlogOldest)}` : ''}`,
].filter(Boolean);
