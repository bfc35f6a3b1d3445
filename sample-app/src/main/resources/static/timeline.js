const WINDOW_MILLIS = 60_000;

/** One job's runs, in a lane for each instance. It remembers them, because the endpoint has only the last ten. */
export class Timeline {
  #runs = new Map();
  #element;

  constructor(element) {
    this.#element = element;
  }

  show(latest, now) {
    for (const [key, run] of this.#runs) {
      // A run that left the last ten before its end was seen would otherwise grow for ever.
      if (run.outcome === 'running' || endOf(run, now) < now - WINDOW_MILLIS) this.#runs.delete(key);
    }
    for (const run of latest.filter(run => run.startedAt)) this.#runs.set(`${run.startedAt} ${run.instance}`, run);

    const runs = [...this.#runs.values()];
    const instances = [...new Set(runs.map(run => run.instance))].sort();
    this.#element.replaceChildren(...instances.map(name => lane(name, runs.filter(run => run.instance === name), now)));
  }
}

function endOf(run, now) {
  return run.outcome === 'running' ? now : Date.parse(run.startedAt) + (run.durationMillis ?? 0);
}

function lane(instance, runs, now) {
  return div('lane', div('instance', instance), div('track', ...runs.map(run => bar(run, now))));
}

function bar(run, now) {
  const start = Date.parse(run.startedAt);
  const element = div('run');
  element.dataset.outcome = run.outcome;
  element.title = `${run.outcome}, started at ${new Date(start).toLocaleTimeString()} (${run.trigger})`;
  element.style.left = `${100 - 100 * (now - start) / WINDOW_MILLIS}%`;
  element.style.width = `${100 * Math.max(0, endOf(run, now) - start) / WINDOW_MILLIS}%`;
  return element;
}

function div(className, ...children) {
  const element = document.createElement('div');
  element.className = className;
  element.append(...children);
  return element;
}
