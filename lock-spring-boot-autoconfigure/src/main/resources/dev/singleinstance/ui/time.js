// Times by the instance's clock, since the browser's may be anywhere.

const DATE = { day: 'numeric', month: 'short' };
const TIME = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' };
const THIS_YEAR = new Intl.DateTimeFormat('en-GB', { ...DATE, ...TIME });
const OTHER_YEAR = new Intl.DateTimeFormat('en-GB', { year: 'numeric', ...DATE, ...TIME });

const TIME_TO_START_MILLIS = 2000;

export const ZONE = THIS_YEAR.resolvedOptions().timeZone;

export const clock = {
  /** Whether what the page shows is recent. */
  live: false,
  readAt: Date.now(),
  wall: Date.now(),
  monotonic: performance.now(),

  set(now) {
    Object.assign(this, { readAt: Date.parse(now), wall: Date.now(), monotonic: performance.now() });
  },

  /** The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back. */
  age() {
    return Math.max(Date.now() - this.wall, performance.now() - this.monotonic);
  },

  now() {
    return this.readAt + this.age();
  },
};

export function stamp(instant) {
  const date = new Date(instant);
  if (Number.isNaN(date.getTime())) return instant ?? 'an unknown time';
  return (date.getFullYear() === new Date(clock.readAt).getFullYear() ? THIS_YEAR : OTHER_YEAR).format(date);
}

/** "2 min ago" or "in 3 h". Old data gets a date instead, which stays true. */
export function relative(instant) {
  const ahead = Date.parse(instant) - clock.now();
  if (!clock.live || Number.isNaN(ahead)) return stamp(instant);
  if (Math.abs(ahead) < 1000) return ahead > 0 ? 'in 1 s' : 'just now';
  return ahead > 0 ? `in ${roughly(ahead)}` : `${roughly(-ahead)} ago`;
}

/** For something that should start at the instant. It is late only if it had not started when the data was read. */
export function due(instant) {
  const at = Date.parse(instant);
  if (!clock.live || at >= clock.now()) return relative(instant);
  return at < clock.readAt - TIME_TO_START_MILLIS ? `due ${relative(instant)}` : 'now';
}

function roughly(millis) {
  const seconds = Math.round(millis / 1000);
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function duration(millis) {
  if (millis < 1000) return `${Math.max(0, Math.round(millis))} ms`;
  if (millis < 59_950) return `${(millis / 1000).toFixed(1)} s`;
  const seconds = Math.round(millis / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
