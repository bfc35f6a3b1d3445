const JOBS = 'actuator/singleinstance';
// Longer than the lock store's time-out, so that a silent store is not taken for a silent instance.
const TIMEOUT_MILLIS = 8000;

export const readJobs = () => call(JOBS);

export const act = (job, action) => call(`${JOBS}/${encodeURIComponent(job)}`, {
  method: 'POST',
  headers: { 'Content-Type': 'application/json' },
  body: JSON.stringify({ action }),
});

async function call(path, options) {
  let response, text;
  try {
    response = await fetch(path, { ...options, cache: 'no-store', signal: AbortSignal.timeout(TIMEOUT_MILLIS) });
    text = await response.text();
  } catch {
    throw new Error(`The instance at ${location.host} does not answer. Any other instance's page shows the same jobs.`);
  }
  if (response.ok) return JSON.parse(text);
  if (response.status === 405) throw new Error('This instance grants no write access.');
  throw new Error(reasonIn(text) ?? `The instance answered with status ${response.status}.`);
}

function reasonIn(text) {
  try {
    return JSON.parse(text).error;
  } catch {
    return undefined;
  }
}
