import { act } from './endpoint.js';
import { Timeline } from './timeline.js';

const DONE = { pause: 'Paused in the whole fleet.', resume: 'Resumed.', run: 'Run accepted.' };
const NOTICE_MILLIS = 6000;

/** One job. It is updated in place, so that a refresh takes neither a click nor the focus from a button. */
export class Card {
  element = document.getElementById('job').content.firstElementChild.cloneNode(true);
  #timeline = new Timeline(this.#part('.lanes'));
  #paused = false;
  #noticeTimer;

  constructor(name) {
    this.#write('h2', name);
    this.#part('.pause').onclick = () => this.#act(name, this.#paused ? 'resume' : 'pause');
    this.#part('.run-now').onclick = () => this.#act(name, 'run');
  }

  show(job, now) {
    const { holders = [], runs = [] } = job;
    this.#paused = job.paused === true;
    this.#part('.paused').hidden = !this.#paused;
    this.#part('.damage').hidden = !job.error;
    this.#write('.damage', job.error ?? '');
    this.#write('.pause', this.#paused ? 'Resume' : 'Pause');
    this.#write('.holder', job.error ? 'unknown' : holders.map(holder => holder.instance).join(', ') || 'nobody');
    this.#write('.schedule', job.schedule ?? 'none');
    this.#write('.next', job.nextTick ? `in ${span(Date.parse(job.nextTick) - now)}` : '–');
    this.#write('.success', job.lastSuccess ? `${span(now - Date.parse(job.lastSuccess))} ago` : '–');
    this.#write('.outcomes', tally(runs) || '–');
    this.#timeline.show(runs, now);
  }

  async #act(name, action) {
    try {
      await act(name, action);
      this.#notify(DONE[action], false);
    } catch (error) {
      this.#notify(error.message, true);
    }
  }

  #notify(text, refused) {
    this.#write('.notice', text);
    this.#part('.notice').classList.toggle('refused', refused);
    clearTimeout(this.#noticeTimer);
    this.#noticeTimer = setTimeout(() => this.#write('.notice', ''), NOTICE_MILLIS);
  }

  #write(selector, text) {
    const part = this.#part(selector);
    if (part.textContent !== text) part.textContent = text;
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}

function tally(runs) {
  const counts = new Map();
  for (const { outcome } of runs) {
    if (outcome !== 'running') counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  }
  return [...counts].sort().reverse().map(([outcome, count]) => `${count} ${outcome}`).join(', ');
}

function span(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}
