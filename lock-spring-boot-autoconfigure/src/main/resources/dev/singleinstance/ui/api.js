// The endpoints. Names go in the query or the body, since a path cannot carry every text.

// Longer than the lock store's time-out, so that a silent store is not taken for a silent instance.
const TIMEOUT_MILLIS = 8000;

export class Failure extends Error {
  /** @param refused whether the request is known to have had no effect */
  constructor(message, refused, body = {}, status) {
    super(message);
    Object.assign(this, { refused, body, status });
  }
}

/** What this instance is, and which endpoints it offers. Empty until it has been read. */
export const config = {};

export const readConfig = async () => Object.assign(config, await answer(await send('config.json')));

export async function get(endpoint, parameters = {}) {
  if (!config.instance) await readConfig();
  if (!config[endpoint]) {
    const id = endpoint === 'jobs' ? 'singleinstance' : endpoint;
    throw new Failure(`This screen needs the endpoint ${id}. Add it to management.endpoints.web.exposure.include.`, true);
  }
  return answer(await send(`${config[endpoint].url}?${query(parameters)}`));
}

export async function post(endpoint, body) {
  // Tokens rotate.
  if (config.csrf) await readConfig().catch(failure => { throw new Failure(`Nothing was sent. ${failure.message}`, true); });
  const attempt = token => send(config[endpoint].url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', ...(config.csrf && { [config.csrf.header]: token }) },
    body: JSON.stringify(body),
  });
  const reply = await attempt(config.csrf?.token);
  // Spring Security's csrf.spa() takes only the cookie's value.
  const cookie = /(?:^|; )XSRF-TOKEN=([^;]*)/.exec(document.cookie)?.[1];
  return answer(reply.status === 403 && cookie ? await attempt(cookie) : reply);
}

export const query = parameters =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== false));

async function send(url, options = {}) {
  try {
    const response = await fetch(url, {
      ...options,
      headers: { Accept: 'application/json', ...options.headers },
      cache: 'no-store',
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    });
    return { status: response.type === 'opaqueredirect' ? 401 : response.status, text: await response.text() };
  } catch {
    throw new Failure('This instance does not answer.', false);
  }
}

function answer({ status, text }) {
  const body = parse(text);
  if (status < 300 && body) return body;
  const reason = {
    401: 'You are not logged in. Reload the page.',
    403: 'You are not allowed to do this.',
    405: 'This instance grants no write access.',
  }[status];
  throw new Failure(reason ?? body?.error ?? `The answer had status ${status}, and no data.`, status >= 400 && status < 500, body, status);
}

function parse(text) {
  try {
    // The ends of a range have 64 bits.
    return JSON.parse(text, (key, value, context) =>
      typeof value === 'number' && !Number.isSafeInteger(value) ? context?.source ?? `about ${value}` : value);
  } catch {
    return undefined;
  }
}
