import { config, get, post } from './api.js';
import { ask } from './dialog.js';
import { button, h, refresh, repaint } from './dom.js';
import { choicesFor, fateOf } from './ticks.js';
import { clock, relative, stamp } from './time.js';
import { holdersOf, isRunning, plural } from './words.js';

/** An instance that takes a request up later than this refuses it. */
const VALID_MILLIS = 10_000;
/** For a request that was taken up at the last moment to reach the store. */
const GRACE_MILLIS = 5000;
const MAY_START = 'The run may still start. Trying again cannot start a second one.';

export const notice = ({ tone, text, isHint }) => h('p.notice', { role: 'status', 'data-tone': tone, 'data-result': !isHint }, text);

/** For a request that may have had its effect all the same. */
export const unknown = (cause, consequence) => ({ tone: 'warn', text: `Unknown: ${cause.replace(/\.?$/, '.')} ${consequence}` });

/** What an operator can do to a job or a key. Each button has one meaning, and one place. */
export class Actions {
  #target;
  #job;
  #sending = false;
  /** The result of the last action. It may have an `isOutdated`, which is asked of each refresh. */
  #notice;
  /** The row of the history from which that action came, if it came from one. */
  #place;
  /** A pause or resume that got no answer. */
  #unanswered;

  static #byTarget = new Map();

  /** The same object on each visit, since an answer may arrive after the reader has left and come back. */
  static of(target) {
    const id = JSON.stringify(target);
    if (!Actions.#byTarget.has(id)) Actions.#byTarget.set(id, new Actions(target));
    return Actions.#byTarget.get(id);
  }

  constructor(target) {
    this.#target = target;
    if (this.#request && !this.#request.settled) this.#notice = unknown('No answer came', MAY_START);
  }

  /** The run request that is not known to have started. Each further try carries its id, also after a reload. */
  get #request() {
    return JSON.parse(sessionStorage.getItem(this.#storageKey));
  }

  set #request(request) {
    if (request) sessionStorage.setItem(this.#storageKey, JSON.stringify(request));
    else sessionStorage.removeItem(this.#storageKey);
  }

  get #storageKey() {
    return JSON.stringify([location.pathname, this.#target]);
  }

  isIdle = () => !this.#sending;

  canRun = job => Boolean(config.jobs.writable && job.canRun);

  /** The row of the history that shows a result, which must therefore stay listed. */
  get place() {
    return this.#place;
  }

  noticeAt = place => this.#notice && this.#place === place && notice(this.#notice);

  view(job) {
    this.#job = job;
    const ready = this.isIdle() && !job.error;
    const isKey = job.key !== undefined;
    return config.jobs.writable && h('div.actions',
      h('p.buttons',
        button('Pause', ready && !isPausedItself(job), () => this.#setPaused(true)),
        button('Resume', ready && isPausedItself(job), () => this.#setPaused(false)),
        job.canRun && button('Run…', ready, () => this.run()),
        button('Stop…', ready && isRunning(job), () => this.#stop()),
        isKey && button('Unschedule…', ready && Boolean(job.schedule), () => this.#unschedule())),
      this.noticeAt(undefined) || notice({ text: 'A pause stops scheduled runs on every instance.', isHint: true }));
  }

  /** Reads the job. With it, finds out what came of an action that got no answer, and drops a result that is no longer true. */
  async follow(read) {
    // A read that began before an action's answer knows nothing of it.
    const noticeBefore = this.#notice;
    const job = await read();
    await this.#catchUp(job, noticeBefore);
    return job;
  }

  async #catchUp(job, noticeBefore) {
    const isOver = (request, now) => Date.parse(now) > request.notAfter + GRACE_MILLIS;
    if (this.#notice === noticeBefore && this.#notice?.isOutdated?.(job)) this.#notice = undefined;
    const paused = isPausedItself(job);
    if (this.#unanswered && (paused === this.#unanswered.paused || isOver(this.#unanswered, job.now))) {
      this.#notice = { text: `Now known: it is ${paused ? 'paused' : 'not paused'}.`, isOutdated: later => isPausedItself(later) !== paused };
      this.#unanswered = undefined;
    }
    const request = this.#request;
    if (!request || this.#sending) return;
    const fate = await get('jobs', { ...this.#target, requestId: request.id });
    if (this.#sending || this.#request?.notAfter !== request.notAfter) return;
    if (fate.started) {
      this.#request = undefined;
      const where = fate.run ? `, on ${fate.run.instance} at ${stamp(fate.run.startedAt)}` : '';
      this.#notice = fate.run?.outcome === 'abandoned'
        ? { tone: 'warn', text: `The run was recorded${where}, and then abandoned. Its work may never have begun.` }
        : { text: `The run did start${where}.` };
    } else if (!request.settled && isOver(request, fate.now)) {
      this.#request = { ...request, settled: true };
      this.#notice = { tone: 'warn', text: 'The run did not start. You can try again.' };
    }
  }

  /** @param entry the row of the history that asks, with its `place` */
  async run(entry, place) {
    const job = this.#job;
    const { paused, nextRetry, rerunOwed } = job;
    // The request may be found to have started while the question is open. This try must still carry its id.
    const earlier = this.#request;
    const { choices, more } = await choicesFor(this.#target, job, entry);
    const choice = await ask({
      question: `Run ${this.#name}?`,
      consequences: [
        paused && 'It is paused. This starts one run all the same, and leaves it paused.',
        (nextRetry || rerunOwed) && `A ${nextRetry ? 'retry' : 'rerun'} is owed already, and this run does not replace it.`,
        earlier && !earlier.settled && 'Your last request may still start. Of that one and this one, at most one will.',
        'A run by hand starts at once, and is never retried.',
      ],
      choices,
      more,
      confirm: paused ? 'Run while paused' : 'Run',
    });
    if (choice === undefined) return;
    if (choice.tick && fateOf(job, choice.tick) !== 'succeeded' && fateOf(this.#job, choice.tick) === 'succeeded') {
      await this.#send('', place, () => ({ tone: 'warn', text: 'Not started: that tick has succeeded meanwhile.' }));
    } else {
      await this.#start(choice.tick, earlier, place);
    }
  }

  get #name() {
    const { job, key } = this.#target;
    return key === undefined ? job : `${job} for ${key}`;
  }

  #start(scheduledAt, earlier, place) {
    const id = earlier?.id ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
    return this.#send('Pending: asking for a run…', place, async notAfter => {
      this.#request = { id, notAfter };
      try {
        const { started, repeated } = await this.#post('run', notAfter, { scheduledAt, requestId: id });
        this.#request = started || repeated ? undefined : { id, notAfter };
        if (repeated) return { text: 'Your earlier request had started a run, so no second one was started.' };
        return { text: started ? 'The run was started.' : 'Pending: the run is accepted, and has not started yet.' };
      } catch ({ refused, message, body }) {
        if (!refused) return unknown(message, MAY_START);
        this.#request = earlier;
        const since = body.running ? `, whose run started ${relative(body.running.startedAt)}` : '';
        return { tone: 'bad', text: body.holders?.length ? `Not started: the lock is held by ${holdersOf(body)}${since}.` : `Not started. ${message}` };
      }
    });
  }

  #setPaused(paused) {
    const action = paused ? 'pause' : 'resume';
    return this.#send(`Pending: asking to ${action}…`, undefined, async notAfter => {
      try {
        const now = await this.#post(action, notAfter);
        const isOutdated = later => isPausedItself(later) !== paused || later.paused !== now.paused;
        if (now.paused && !paused) return { tone: 'warn', text: 'It stays paused for as long as its job is.', isOutdated };
        return { text: paused ? 'Paused on every instance. A run in progress goes on.' : 'Resumed.', isOutdated };
      } catch ({ refused, message }) {
        if (refused) return { tone: 'bad', text: `Not ${action}d. ${message}` };
        this.#unanswered = { paused, notAfter };
        return unknown(message, `The ${action} may still happen.`);
      }
    });
  }

  async #stop() {
    const { runs, openTick, runningKeys } = this.#job;
    const run = runs[0]?.outcome === 'running' ? runs[0] : openTick;
    const answer = await ask({
      question: `Stop ${this.#name}?`,
      consequences: [
        runningKeys > 0 && `This stops every key that is running, which is now ${plural(runningKeys, 'key')}.`,
        run?.scheduledAt && `This stops the tick of ${stamp(run.scheduledAt)}${run === openTick ? ', with all its shards' : ''}.`,
        'A run is told within 2 s, and keeps its lock until its method returns. What it has committed stays.',
        'It is not retried or rerun. Later ticks run as usual.',
      ],
      confirm: 'Stop',
    });
    if (answer === undefined) return;
    // With the tick, so that a run which has begun since the question is left alone.
    await this.#act('stop', { scheduledAt: run?.scheduledAt }, 'Not stopped.', { text: 'It was told to stop.' });
  }

  async #unschedule() {
    const answer = await ask({
      question: `Unschedule ${this.#name}?`,
      consequences: [
        'This deletes the key’s schedule, pause and history, and calls off its retries. A run in progress goes on.',
        'Only the application can schedule it again.',
      ],
      confirm: 'Unschedule',
    });
    if (answer === undefined) return;
    await this.#act('unschedule', {}, 'Not unscheduled.', { text: 'Unscheduled.', isOutdated: later => Boolean(later.schedule) });
  }

  #act(action, more, refusal, success) {
    return this.#send(`Pending: asking to ${action}…`, undefined, notAfter => this.#post(action, notAfter, more).then(
      () => success,
      ({ refused, message }) => refused ? { tone: 'bad', text: `${refusal} ${message}` } : unknown(message, 'It may still happen. Trying again is safe.')));
  }

  #post(action, notAfter, more) {
    return post('jobs', { ...this.#target, action, notAfter: new Date(notAfter).toISOString(), ...more });
  }

  async #send(text, place, request) {
    this.#place = place;
    this.#sending = true;
    this.#unanswered = undefined;
    this.#notice = { tone: 'busy', text };
    repaint();
    this.#notice = await request(clock.now() + VALID_MILLIS);
    this.#sending = false;
    refresh();
  }
}

/** A key can have a pause of its own while its job is paused, which then outlasts that. */
const isPausedItself = job => job.pausedItself ?? job.paused;
