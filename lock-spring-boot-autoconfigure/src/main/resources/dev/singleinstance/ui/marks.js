// Outcomes as pictures. Each has a sign as well as a colour, and words for a screen reader.

import { h, note } from './dom.js';
import { clock, duration, stamp } from './time.js';
import { isRun, millisOf, outcomeOf, plural, wasStopped } from './words.js';

const PLOTTED = 40;

export const mark = (entry, attributes) => h('i.mark', { 'data-outcome': entry.handedOver || wasStopped(entry) ? 'missed' : entry.outcome, 'aria-hidden': true, ...attributes });

export const badge = ({ tone, label }) => h('span.badge', { 'data-tone': tone }, label);

/** The answer at the top of a screen. Old data gives no colour. */
export const verdict = (tone, headline, ...details) => h('section.verdict.steady', { 'data-tone': tone },
  h('h2', { 'aria-live': 'polite' }, clock.live ? headline : `Not live. Last known: ${headline}`), h('p', details));

export const legend = () => h('p.legend',
  ['succeeded', 'running', 'failed', 'lost', 'abandoned', 'missed'].map(outcome =>
    h('span', mark({ outcome }), { lost: 'lost its lock', missed: 'skipped or stopped' }[outcome] ?? outcome)));

/** One mark for each entry and no time axis, so that it draws no time of which nothing is known. */
export function strip(history = []) {
  if (!history.length) return note('None known');
  const counts = new Map();
  for (const entry of history) counts.set(outcomeOf(entry), (counts.get(outcomeOf(entry)) ?? 0) + (entry.count ?? 1));
  const label = [...counts].map(([outcome, count]) => `${count} ${outcome.toLowerCase()}`).join(', ');
  return h('span.strip', { role: 'img', 'aria-label': label }, [...history].reverse().map(entry => mark(entry)));
}

export function plot(history) {
  const runs = history.filter(isRun).slice(0, PLOTTED).reverse();
  const good = history.filter(run => run.outcome === 'succeeded').map(millisOf).filter(Number.isFinite).sort((a, b) => a - b);
  const usual = (good[(good.length - 1) >> 1] + good[good.length >> 1]) / 2;
  const top = Math.max(1, usual || 0, ...runs.map(run => millisOf(run) || 0));
  const bar = run => Number.isFinite(millisOf(run)) ? mark(run, { '--share': millisOf(run) / top, 'data-known': true }) : mark(run, { '--share': 1 });
  return h('section.card.plot.steady',
    h('h2', 'Duration'),
    h('p', good.length
      ? [h('strong', `Usually ${duration(usual)}`), note(` · median of ${good.length} that succeeded`)]
      : note('No successful run is known.')),
    h('div.bars', { role: 'img', 'aria-label': `Durations of the last ${plural(runs.length, 'run')}. The history lists them.` },
      runs.some(run => Number.isFinite(millisOf(run))) && h('span.scale', duration(top)),
      runs.map(bar),
      good.length > 0 && h('b.usual', { '--share': usual / top })),
    h('p.axis.note', runs.length > 0 && [h('span', stamp(runs[0].startedAt)), runs.length > 1 && h('span', stamp(runs.at(-1).startedAt))]));
}
