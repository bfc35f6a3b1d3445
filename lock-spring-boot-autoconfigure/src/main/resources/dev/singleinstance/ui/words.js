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

export const wentWrong = entry => ['failed', 'lost', 'abandoned'].includes(entry.outcome) && !entry.handedOver && !wasStopped(entry);

/** One that got done before it heard of its stop has succeeded. */
export const wasStopped = entry => entry.outcome === 'lost' && entry.stoppedBy !== undefined;

export const isUnfinished = entry => wentWrong(entry) || wasStopped(entry);

/** The shards of a tick that did not succeed at their first attempt. */
export const troubledShardsOf = entry => entry.troubledShards?.split(',') ?? [];

export const isRunning = job => Boolean(job.shardsAtWork || job.runningKeys
  || [job.runs?.[0], job.lastRun, ...(job.shards ?? []).map(shard => shard.lastRun)].some(run => run?.outcome === 'running'));

export const lastEnded = job => job.history?.find(entry => isRun(entry) && entry.outcome !== 'running') ?? job.lastRun;

/** The run behind a job's trouble. A success without a tick does not make up for a tick that failed. */
export const setbackOf = job => [job.history?.find(run => wentWrong(run) || run.outcome === 'succeeded') ?? job.lastRun, ...(job.history ?? []).filter(run => job.failedTick && run.scheduledAt === job.failedTick)]
  .find(run => run && wentWrong(run));

export const startedBy = run => CAUSES[run.cause] ?? run.cause ?? (run.trigger === 'direct' ? 'Code' : 'Schedule');

export function outcomeOf(entry) {
  if (entry.outcome === 'missed') return 'Skipped';
  if (entry.outcome === 'running' && !clock.live) return 'Was running';
  if (entry.outcome === 'running' && entry.stoppedBy !== undefined) return 'Stopping';
  if (wasStopped(entry)) return 'Stopped';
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
  const shards = troubledShardsOf(entry);
  const named = `${shards.length === 1 ? 'Shard' : 'Shards'} ${shards.join(', ')}${shards.length >= 10 ? ' and perhaps more' : ''}`;
  if (entry.stoppedBy !== undefined) return `${entry.outcome === 'succeeded' ? 'It was done before it heard of the stop by' : 'Stopped by'} ${entry.stoppedBy}.`;
  if (shards.length) return `${named} ${entry.outcome === 'succeeded' ? 'needed more than one attempt' : 'did not succeed at the first attempt'}.`;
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
  const state = (tone, label, why = '') => ({ tone, why, label: job.paused && label !== 'Paused' ? `${label}, and paused` : label });
  if (job.error) return state('bad', 'Unreadable', job.error);
  if (job.trouble === 'unreadable') return state('bad', 'Unreadable', 'The record of a shard cannot be read.');
  if (job.trouble === 'hung') return state('bad', 'Hung', 'A run on this instance has lost its lock, but has not returned.');
  if (job.hasFailingKeys) {
    const { key, lastRun } = job.failingKey;
    return state('bad', 'Failing', `Key ${key}: ${lastRun ? reasonFor(lastRun) : 'its last run did not succeed, or its record cannot be read.'}`);
  }
  if (job.failing || (job.trouble && job.trouble !== 'overdue')) {
    const run = job.openTick?.troubledShards ? { ...job.openTick, outcome: 'failed' } : setbackOf(job);
    if (!run) return state('bad', capital(job.trouble ?? 'failing'), job.shardCount ? A_SHARD : 'A run did not succeed.');
    return state('bad', run.outcome === 'failed' ? 'Failing' : outcomeOf(run), reasonFor(run, job));
  }
  if (job.trouble) return state('warn', 'Overdue', `A run should have started ${relative(job.overdueSince)}.`);
  const newest = job.runs?.[0] ?? job.lastRun;
  if (newest?.outcome === 'running' && newest.stoppedBy !== undefined) return state('busy', outcomeOf(newest), reasonFor(newest));
  if (job.paused) return state('calm', 'Paused', `No scheduled run starts until ${(job.pausedItself ?? job.shard === undefined) ? 'it' : 'its job'} is resumed.`);
  if (job.waiting) return state('calm', 'Waiting');
  if (isRunning(job)) return state('busy', clock.live ? 'Running' : 'Was running');
  if (newest && wasStopped(newest)) return state('calm', 'Stopped', reasonFor(newest));
  return lastEnded(job) || job.lastSuccess || job.hasFailingKeys === false ? state('good', 'OK') : state('calm', 'No run yet');
}

export function nextTickOf(job) {
  if (job.error) return 'Unknown';
  if (job.paused) return 'None while paused';
  if (job.nextTickNotBefore) return `Not before ${stamp(job.nextTickNotBefore)}`;
  return job.nextTick ? due(job.nextTick) : job.schedule ? 'No fixed time' : 'None';
}

export function retryOf(job) {
  if (job.retryOvertaken) return 'No retry: the next tick comes first';
  return job.nextRetry && (job.paused ? 'Retry, once resumed' : `Retry ${due(job.nextRetry)}`);
}

export const keyCountsOf = job => `${job.runningKeys} ${clock.live ? 'running' : 'were running'}${job.maxConcurrent ? ` of at most ${job.maxConcurrent}` : ''}`
  + `, ${job.failingKeysTruncated ? 'over ' : ''}${job.failingKeys.toLocaleString('en')} failing`;

export const waitersOf = ({ waiters, waitingInstances = [] }) => plural(waiters, 'waiter') + (waitingInstances.length ? `, on ${waitingInstances.join(', ')}` : '');

export const owedBy = job => [
  retryOf(job),
  job.rerunOwed && (job.paused ? 'A rerun, once resumed' : 'A rerun'),
  job.waitingTick && `The tick of ${stamp(job.waitingTick)}, once the lock is free`,
  job.openTick && `Shards of the tick of ${stamp(job.openTick.scheduledAt ?? job.openTick.startedAt)}`,
  job.backlogSize > 0 && `A backlog of ${plural(job.backlogSize, 'tick')}${job.backlogOldest ? `, from ${stamp(job.backlogOldest)}` : ''}`,
].filter(Boolean);
